"""The final result of a stored run, in a form that SQL can query without loading the run.

`linkage.final` decides, on just the cases that labels can reach. The queries of results.sql lay that over the rest.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from erl_core.domain.labels import Labels
from erl_core.domain.tasks import UNIFY
from erl_core.linkage.deciding.final import final_clusters, final_links
from erl_core.workspace.core.store.additions import added_records
from erl_core.workspace.core.store.frames import PAIR, SCORED_PAIR, columns, frame, id_table
from erl_core.workspace.core.store.runs import StoredRun, get_run
from erl_core.workspace.core.store.versions import Version, versions_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.labels import absent_ids, labels_stamp, weighed_answers

_OVERLAY = SCORED_PAIR | columns(str="cluster_id decided_by", bool="answered", float="risk weakest_join", int="rank")
_CANDIDATE = SCORED_PAIR | columns(str="rule", int="rank")
_CASE = SCORED_PAIR | columns(str="best_b_id decided_by", float="gap risk")


@dataclass(frozen=True)
class Final:
    run: StoredRun
    a: Version
    b: Version
    overlay: pd.DataFrame = field(compare=False)
    waiting: pd.DataFrame = field(compare=False)
    stamp: tuple[str, ...]
    """Stands for the two tables when results are compared, as caches do."""

    @property
    def parameters(self) -> dict[str, Any]:
        """What a query needs to include `results.final`."""
        return {"cases": self.run.cases, "overlay": self.overlay, "waiting": self.waiting}


def final_of(ws: Workspace, run: StoredRun, waiting: Iterable[str] = ()) -> Final:
    """The run under the project's labels as they are now. `waiting` are the A ids that await review."""
    a, b = versions_of(ws, run.project_id, run)
    stamp, queued = labels_stamp(ws, run.project_id), id_table(waiting, "a_id")
    return Final(run, a, b, _overlay(ws, run.project_id, run.id, stamp), queued, (stamp, *queued["a_id"].tolist()))


def candidates_of(ws: Workspace, run: StoredRun, a_ids: Iterable[str]) -> pd.DataFrame:
    return frame(ws, _CANDIDATE, "results.candidates_of", candidates=run.candidates, a_ids=id_table(a_ids))


def candidate_count(run: StoredRun) -> int:
    return pq.read_metadata(run.candidates).num_rows


def true_candidates(ws: Workspace, run: StoredRun, partners: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """The candidates that are among these pairs, with their block ranks, and the size of the largest block."""
    schema = PAIR | columns(int="block_rank")
    table = frame(ws, schema, "results.true_candidates", candidates=run.candidates, partners=partners)
    return table, ws.value("results.deepest", candidates=run.candidates)


@lru_cache(maxsize=8)
def _overlay(ws: Workspace, project_id: str, run_id: str, stamp: str) -> pd.DataFrame:
    run, weighed = get_run(ws, project_id, run_id), weighed_answers(ws, project_id, run_id)
    labels = weighed.labels
    table = pd.DataFrame(columns=list(_OVERLAY))
    if len(labels) or run.settings.resolve == "all-partners":
        decided = (_clusters if run.task.clusters else _links)(ws, run, labels)
        answered = labels.a_ids.difference(weighed.displaced) if run.one_to_one else labels.a_ids
        table = decided.assign(rank=decided.get("rank", 1), answered=decided["a_id"].isin(answered))
    return table.reindex(columns=list(_OVERLAY)).astype(_OVERLAY)


def _links(ws: Workspace, run: StoredRun, labels: Labels) -> pd.DataFrame:
    labels = _with_known_partners(ws, run, labels)
    a_ids, contested = labels.a_ids, []
    if run.settings.resolve == "all-partners":
        further = _ids(ws, "results.with_further_partners", candidates=run.candidates, threshold=run.threshold)
        a_ids = a_ids.union(pd.Index(further))
    candidates = candidates_of(ws, run, a_ids)
    if run.settings.resolve == "one-to-one":
        contested = pd.concat([candidates["b_id"], labels.matches["b_id"]])
    cases = _cases(ws, run, a_ids, contested)
    return final_links(cases, candidates, labels, run.settings.resolve, run.threshold, ranks=True)


def _with_known_partners(ws: Workspace, run: StoredRun, labels: Labels) -> Labels:
    """An answer may name a partner that this run's version of B does not hold. It cannot be linked to."""
    absent = absent_ids(ws, run.project_id, run.b_version, labels.matches["b_id"])
    lost = labels.matches.loc[labels.matches["b_id"].isin(absent), "a_id"]
    return Labels(labels.pairs[~labels.pairs["b_id"].isin(absent)], labels.complete.difference(lost))


def _clusters(ws: Workspace, run: StoredRun, labels: Labels) -> pd.DataFrame:
    named = id_table(labels.a_ids.union(pd.Index(labels.pairs["b_id"])))
    ids = _ids(ws, "results.connected", cases=run.cases, candidates=run.candidates, a_ids=named, least=run.threshold)
    cases = _cases(ws, run, ids)
    if run.task is UNIFY:  # A record that a lookup added to a unique source may turn out to be a duplicate.
        joined = {*labels.matches["a_id"], *labels.matches["b_id"]} & added_records(ws, run.project_id, run.a_version)
        cases.loc[cases["a_id"].isin(joined), ["source", "is_unique"]] = -1, False
    clusters = final_clusters(cases, candidates_of(ws, run, ids), labels, run.threshold).rename(columns={"id": "a_id"})
    members = clusters.groupby("cluster_id")["a_id"]
    another = members.shift(1).fillna(members.shift(-1)).fillna("")
    still_together = cases["b_id"].map(clusters.set_index("a_id")["cluster_id"]) == clusters["cluster_id"]
    return clusters.assign(b_id=cases["b_id"].where(still_together, another))


def _cases(ws: Workspace, run: StoredRun, a_ids: Iterable[str], b_ids: Iterable[str] = ()) -> pd.DataFrame:
    cases = frame(ws, _CASE, "results.cases_of", cases=run.cases, a_ids=id_table(a_ids), b_ids=id_table(b_ids))
    return cases.astype({name: "str" for name in cases if name.endswith(("_id", "_as"))})


def _ids(ws: Workspace, query: str, **parameters: object) -> pd.Series:
    return frame(ws, {"id": "str"}, query, **parameters)["id"]
