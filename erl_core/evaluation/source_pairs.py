"""The error rates of entities for each pair of sources."""

from dataclasses import replace

import numpy as np
import pandas as pd

from erl_core.domain.stages import Mask, Rows
from erl_core.evaluation.audit.findings import judge, links_of
from erl_core.evaluation.audit.slips import with_slips
from erl_core.evaluation.evidence import Evidence, Source


def by_source_pair(
    evidence: Evidence, source: pd.Series, answers: tuple[pd.DataFrame, pd.DataFrame] | None
) -> pd.DataFrame:
    """What `rates_by` gives, over the pairs from each source to each. `answers` are the audit's sample and looks."""
    groups, parts = pd.Categorical(source), []
    ids, entity = pd.Index(evidence.cases["a_id"]), pd.factorize(evidence.cases["cluster_id"])[0]
    for code, name in enumerate(groups.categories):
        rates = _toward(evidence, ids, entity, groups.codes == code, answers).rates_by(groups)
        parts.append(rates.assign(group=rates["group"] + f" → {name}"))
    table = pd.concat(parts, ignore_index=True)
    return table[(table["linked"] > 0) | (table["mmr"] > 0)].sort_values("group", ignore_index=True)


def _toward(
    evidence: Evidence, ids: pd.Index, entity: Rows, target: Mask, answers: tuple[pd.DataFrame, pd.DataFrame] | None
) -> Evidence:
    """The evidence if only the partners in one source counted."""

    def reaches(b_ids: pd.Series) -> Mask:
        return np.append(target, False)[ids.get_indexer(b_ids)]

    links = np.bincount(entity, target).astype(int)[entity] - target
    cases = evidence.cases.assign(links=links)
    if evidence.source == Source.AUDIT and answers:
        sample, looks = answers
        made = links_of(cases, sample["row"].to_numpy())
        found = judge(sample, looks[reaches(looks["b_id"])], made[reaches(made["b_id"])], one_file=True)
        return replace(evidence, cases=cases, errors=with_slips(found).set_index("row"))
    if evidence.partners is None:
        risk, alone = cases["risk"].to_numpy(float), evidence.cases["links"].to_numpy() == 0
        false, missed = links * risk, risk * (alone & reaches(cases["best_b_id"]))
    else:
        true = evidence.partners[reaches(evidence.partners["b_id"])]
        a, b = ids.get_indexer(true["a_id"]), ids.get_indexer(true["b_id"])
        a, b = a[a >= 0], b[a >= 0]
        correct = np.bincount(a[entity[a] == entity[b]], minlength=len(ids))
        false, missed = links - correct, np.bincount(a, minlength=len(ids)) - correct
    errors = pd.DataFrame({"links": links, "false": false, "missed": missed})
    return replace(evidence, cases=cases, errors=errors.loc[evidence.errors.index])
