"""What the Train screen reads of a run's files."""

from functools import lru_cache

import numpy as np
import pandas as pd

from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Workspace

CHANGED = dict.fromkeys(["change", "a_id", "b_id", "previous_b_id"], "str")
CHANGED |= dict.fromkeys(["new", "changed", "withdrawn"], "int64")
UNLEARNED = {"a_id": "str", "b_id": "str"}
ROUTED = {"gap": "float64", "risk": "float64", "linked": "bool", "pairs": "int32", "by_rule": "bool"}


@lru_cache(maxsize=8)
def changed_cases(ws: Workspace, before: StoredRun, after: StoredRun, most: int) -> pd.DataFrame:
    """The first cases that two runs decide differently, each with the totals of new, changed and withdrawn."""
    return ws.table("training.changes", before=before.cases, after=after.cases, most=most).astype(CHANGED)


@lru_cache(maxsize=16)
def expected_errors(ws: Workspace, run: StoredRun) -> float:
    return ws.value("training.expected_errors", cases=run.cases)


def unlearned(ws: Workspace, run: StoredRun, labelled: pd.Index) -> pd.DataFrame:
    """The a_id and b_id of the labelled cases that the run did not learn from, riskiest first."""
    files = {"cases": run.cases, "learned_from": run.learned_from}
    return ws.table("training.unlearned", **files, labelled=_table(labelled)).astype(UNLEARNED)


def errors_ahead(ws: Workspace, run: StoredRun, labelled: pd.Index, most: int) -> float:
    """The errors to expect among the riskiest cases without a label."""
    return ws.value("training.errors_ahead", cases=run.cases, labelled=_table(labelled), most=most)


def labelled_rows(ws: Workspace, run: StoredRun, labelled: pd.Index) -> np.ndarray:
    return ws.table("training.labelled_rows", cases=run.cases, labelled=_table(labelled))["row"].to_numpy()


def count_candidates(ws: Workspace, run: StoredRun) -> int:
    return ws.value("training.candidate_pairs", candidates=run.candidates)


@lru_cache(maxsize=1)
def routing_cases(ws: Workspace, run: StoredRun, near_best: float, most: int) -> pd.DataFrame:
    files = {"cases": run.cases, "candidates": run.candidates}
    return ws.table("training.routing_cases", **files, near_best=near_best, most=most).astype(ROUTED)


def _table(a_ids: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"a_id": a_ids})
