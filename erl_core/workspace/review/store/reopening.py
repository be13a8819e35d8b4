"""What the versions in force mean for the queue: which cases to ask again, and which answers are of other records."""

from collections.abc import Iterable

import pandas as pd

from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Workspace


def is_checked(ws: Workspace, run: StoredRun) -> bool:
    """Whether the answers were last checked against this run's versions."""
    return bool(ws.value("reopening.is_checked", **run.on_files))


def set_reopened(ws: Workspace, run: StoredRun, cases: pd.DataFrame, foreign: Iterable[str]) -> None:
    """Ask these cases (a_id, reason) again, and first, in place of any that were reopened before."""
    ws.run("reopening.set", **run.on_files, cases=cases.astype("str"), foreign=list(foreign))
