"""The access log: who downloaded, searched, looked up, erased or removed, and when."""

import time
from typing import Literal
from weakref import WeakKeyDictionary

import pandas as pd

from erl_core.workspace.core.store.frames import columns, frame
from erl_core.workspace.core.store.workspace import Workspace

Action = Literal["downloaded", "searched", "looked up", "erased", "removed"]
QUIET = 60
"""Seconds in which further searches or lookups of the same kind, by the same user, add no line."""

_last: WeakKeyDictionary[Workspace, dict[tuple[str, ...], float]] = WeakKeyDictionary()


def log_access(ws: Workspace, project_id: str, who: str, action: Action, what: str) -> None:
    """`what` must be erlink's own words."""
    last, key, now = _last.setdefault(ws, {}), (project_id, who, action, what), time.monotonic()
    if action in ("searched", "looked up") and key in last and now - last[key] < QUIET:
        return
    with ws.transaction():
        ws.run_and_remember("accesses.add", project_id=project_id, who=who, action=action, what=what)
    last[key] = now


def accesses(ws: Workspace, project_id: str, most: int | None = None) -> pd.DataFrame:
    """Newest first."""
    return frame(ws, columns(time="time", str="who action what"), "accesses.all", project_id=project_id, most=most)
