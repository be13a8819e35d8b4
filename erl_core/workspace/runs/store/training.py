"""What the Train screen reads of a run's files."""

from functools import lru_cache

import numpy as np
import pandas as pd

from erl_core.workspace.core.store.frames import PAIR, columns, frame, id_table
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Workspace

_CHANGED = PAIR | columns(str="change previous_b_id", int="new changed withdrawn")
_ROUTED = columns(float="gap risk", bool="linked by_rule", int32="pairs")


@lru_cache(maxsize=8)
def changed_cases(ws: Workspace, before: StoredRun, after: StoredRun, most: int) -> pd.DataFrame:
    """The first cases that two runs decide differently, each with the totals of new, changed and withdrawn."""
    return frame(ws, _CHANGED, "training.changes", before=before.cases, after=after.cases, most=most)


@lru_cache(maxsize=16)
def expected_errors(ws: Workspace, run: StoredRun) -> float:
    return ws.value("training.expected_errors", cases=run.cases)


def unlearned(ws: Workspace, run: StoredRun, labelled: pd.Index) -> pd.DataFrame:
    """The labelled cases that the run did not learn from, riskiest first."""
    files = {"cases": run.cases, "learned_from": run.learned_from}
    return frame(ws, PAIR, "training.unlearned", **files, labelled=id_table(labelled, "a_id"))


def errors_ahead(ws: Workspace, run: StoredRun, labelled: pd.Index, most: int) -> float:
    """The errors to expect among the riskiest cases without a label."""
    return ws.value("training.errors_ahead", cases=run.cases, labelled=id_table(labelled, "a_id"), most=most)


def labelled_rows(ws: Workspace, run: StoredRun, labelled: pd.Index) -> np.ndarray:
    found = frame(ws, {"row": "int"}, "training.labelled_rows", cases=run.cases, labelled=id_table(labelled, "a_id"))
    return found["row"].to_numpy()


@lru_cache(maxsize=1)
def routing_cases(ws: Workspace, run: StoredRun, near_best: float, most: int) -> pd.DataFrame:
    files = {"cases": run.cases, "candidates": run.candidates}
    return frame(ws, _ROUTED, "training.routing_cases", **files, near_best=near_best, most=most)
