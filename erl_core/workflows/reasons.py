"""Why any two records are linked or are not, in a result that is held in memory."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.odds import expit
from erl_core.domain.records import Inputs, Records
from erl_core.domain.sources import STACKED
from erl_core.linkage.deciding.verdicts import PairFacts, pair_facts
from erl_core.linkage.scoring.auto.model import START
from erl_core.linkage.scoring.explain import with_rivals
from erl_core.workflows.explaining import field_weights
from erl_core.workflows.linked import Linked


@dataclass(frozen=True, eq=False)
class Reasons:
    table: pd.DataFrame
    """field, a, b, outcome and weight."""
    probability: float
    """That of the run or, for a pair that it never scored, that of the pair alone. NaN if the method cannot tell."""
    facts: PairFacts


def reasons(linked: Linked, a_id: str, b_id: str) -> Reasons:
    run, rows = linked.run, (_row(linked.a, a_id), _row(linked.b, b_id))
    if linked.task.clusters and a_id == b_id:
        raise InputError(f"“{a_id}” is given twice. Name two different records.")
    facts = _facts(linked, a_id, b_id, rows)
    weights = field_weights(run.inputs or Inputs(linked.a, linked.b, ()), run.model, rows)
    weights = with_rivals(weights, facts.probability).reset_index(drop=True)
    fields = {pair.name: pair for pair in run.settings.fields}
    for place, (side, records) in enumerate((("a", linked.a), ("b", linked.b))):
        record = records.values.iloc[rows[place]]
        columns = (list(getattr(fields[name], side)) if name in fields else [] for name in weights["field"])
        weights.insert(1 + place, side, [" ".join(filter(None, map(record.get, names))) for names in columns])
    alone = float(expit(weights["weight"].sum())) if START in weights["field"].array else np.nan
    return Reasons(weights, alone if facts.probability is None else facts.probability, facts)


def _row(records: Records, record_id: str) -> int:
    try:
        return int(records.ids.get_loc(record_id))
    except KeyError:
        name = "The table of all sources" if records.format == STACKED else records.name
        raise InputError(f"{name} has no record with the id “{record_id}”. Its first is “{records.ids[0]}”.") from None


def _facts(linked: Linked, a_id: str, b_id: str, rows: tuple[int, int]) -> PairFacts:
    run, final = linked.run, linked.final
    if linked.task.clusters:
        clusters = final["cluster_id"]
        mates = linked.a.ids[(clusters == clusters.iloc[rows[0]]).to_numpy()].drop(a_id)
        closest = run.cases["b_id"].iloc[rows[0]]
        is_linked, partner, rival = b_id in mates, closest if closest in mates else next(iter(mates), ""), ""
    else:
        partners = final["b_id"][final["a_id"] == a_id]
        holders = final["a_id"][final["b_id"] == b_id] if run.settings.resolve == "one-to-one" else []
        is_linked, partner, rival = b_id in partners.array, partners.iloc[0], next(iter(holders), "")
    scored = run.candidates[run.candidates["a_id"] == a_id]
    return pair_facts(a_id, b_id, bool(is_linked), run.one_file, run.threshold, linked.labels, scored, partner, rival)
