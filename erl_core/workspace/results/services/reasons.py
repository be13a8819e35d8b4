"""Why any two records are linked or are not, and what each of their fields counts for."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.records import Inputs
from erl_core.domain.settings.blocking import Constraint
from erl_core.domain.settings.rules import Condition, Rule
from erl_core.domain.stages import Pairs
from erl_core.intake.inputs import make_inputs
from erl_core.linkage.deciding.rules import actions, holds
from erl_core.linkage.deciding.verdicts import PairFacts, pair_facts, why
from erl_core.linkage.scoring.auto.model import START, TOGETHER
from erl_core.linkage.scoring.explain import with_rivals
from erl_core.workspace.core.jobs.supervisor import Supervisor
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.versions import Version, fetch_records, loaded_records, versions_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.jobs.options import ExplainOptions
from erl_core.workspace.results.services.results import final_result
from erl_core.workspace.results.store.final import Final, candidates_of
from erl_core.workspace.results.store.results import holder_of, links_of
from erl_core.workspace.review.store.labels import project_labels


@dataclass(frozen=True, eq=False)
class PairVerdict:
    linked: bool
    why: str
    records: pd.DataFrame
    """The two records side by side: the compared fields, then the other columns."""


@dataclass(frozen=True, eq=False)
class PairEvidence:
    weights: pd.DataFrame
    """field, outcome and weight. A positive weight speaks for a match."""
    needed: float | None
    """The sum of the weights at which this pair would be as likely a match as not, if the method can tell."""
    rules: list[Rule]
    """Those that the pair meets."""
    broken: list[Constraint]
    """The exact constraints that kept the pair out of blocking."""


@allow(Role.ANALYST)
def pair_verdict(actor: Actor, project_id: str, a_id: str, b_id: str) -> PairVerdict:
    final = final_result(actor, project_id)
    records = _side_by_side(actor.ws, final, a_id, b_id)
    facts = _facts(actor.ws, final, a_id, b_id)
    return PairVerdict(facts.linked, why(facts), records)


@allow(Role.ANALYST)
def pair_evidence(actor: Actor, project_id: str, a_id: str, b_id: str) -> PairEvidence:
    """For any pair, whether or not it was a candidate. The first call on a run loads both files."""
    run = run_in_force(actor.ws, project_id)
    inputs = _inputs(actor.ws, run)
    pair = Pairs(inputs.a.ids.get_indexer([a_id]), inputs.b.ids.get_indexer([b_id]))
    if np.any((pair.a < 0) | (pair.b < 0)):
        raise InputError("One of these records is not in the run's files. Choose it again.")
    scored = candidates_of(actor.ws, run, [a_id])
    probability = next(iter(scored["probability"][scored["b_id"] == b_id]), None)
    weights = with_rivals(_weights(actor.ws, run, (int(pair.a[0]), int(pair.b[0]))), probability)
    no_field = weights["field"].isin([START, TOGETHER])
    return PairEvidence(
        weights[~no_field],
        -weights["weight"][no_field].sum() if no_field.any() else None,
        [rule for rule in run.settings.rules if actions(inputs, [rule], pair)[0]],
        [one for one in run.settings.blocking.same if holds(inputs, [Condition(a=one.a, op="!=", b=one.b)], pair)[0]],
    )


def _facts(ws: Workspace, final: Final, a_id: str, b_id: str) -> PairFacts:
    run, labels = final.run, project_labels(ws, final.run.project_id)
    rows = links_of(ws, final, [a_id])
    own = rows[rows["a_id"] == a_id].iloc[0]
    linked = b_id in rows["a_id" if run.task.clusters else "b_id"].array
    rival = holder_of(ws, final, b_id) if run.one_to_one else ""
    scored = candidates_of(ws, run, [a_id])
    return pair_facts(a_id, b_id, linked, run.task.clusters, run.threshold, labels, scored, own["b_id"], rival)


def _side_by_side(ws: Workspace, final: Final, a_id: str, b_id: str) -> pd.DataFrame:
    a, b = _record(ws, final.a, a_id), _record(ws, final.b, b_id)
    fields = final.run.settings.fields
    rows = [(pair.name, " ".join(a[list(pair.a)]), " ".join(b[list(pair.b)])) for pair in fields]
    a = a.drop([*final.a.layout.id_columns, *(name for pair in fields for name in pair.a)], errors="ignore")
    b = b.drop([*final.b.layout.id_columns, *(name for pair in fields for name in pair.b)], errors="ignore")
    rows += [
        (f"{name} (not compared)", a.get(name, ""), b.get(name, "")) for name in a.index.union(b.index, sort=False)
    ]
    sides = ("Record", "Record") if final.run.task.clusters else ("A:", "B:")
    return pd.DataFrame(rows, columns=["Field", f"{sides[0]} {a_id}", f"{sides[1]} {b_id}"])


def _record(ws: Workspace, version: Version, record_id: str) -> pd.Series:
    if (found := fetch_records(ws, version, [record_id])).empty:
        raise InputError(
            f"{version.name} has no record with the id “{record_id}”. Search for the record, and choose it."
        )
    return found.iloc[0]


@lru_cache(maxsize=16)
def _weights(ws: Workspace, run: StoredRun, rows: tuple[int, int]) -> pd.DataFrame:
    from erl_core.workflows.explaining import compares_by_transformer, field_weights

    if not compares_by_transformer(run.settings):
        return field_weights(_inputs(ws, run), run.load_model(), rows)
    # With torch in the server, every clerk would wait.
    with ws.scratch() as scratch:
        task = Task(
            folder=scratch / "task",
            project_folder=ws.folder(run.project_id),
            settings=run.settings,
            a_version=run.a_version,
            b_version=run.b_version,
            options=dict(ExplainOptions(run=run.id, rows=rows)),
        )
        task.write({})
        if failure := Supervisor("erl_core.workspace.results.jobs.explain", task.folder).run():
            raise ErlinkError(failure.message)
        return task.table("weights")


@lru_cache(maxsize=1)
def _inputs(ws: Workspace, run: StoredRun) -> Inputs:
    a, b = map(loaded_records, versions_of(ws, run.project_id, run))
    return make_inputs(a, b, run.settings)
