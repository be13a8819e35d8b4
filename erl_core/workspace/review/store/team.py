"""Figures on the clerks' work."""

import pandas as pd

from erl_core.workspace.core.store.frames import columns, frame
from erl_core.workspace.core.store.workspace import Workspace

_PACE = columns(str="clerk", int="cases", bool="at_work", float="cases_an_hour median_seconds unsure")
_DOUBLE_REVIEW = columns(str="a_id clerk code")
_KNOWN_ANSWER = ["a_id", "clerk", "verdict", "shown", "chosen"]


def clerks_pace(ws: Workspace, project_id: str, longest: float) -> pd.DataFrame:
    """By clerk. No answer counts for more than `longest` seconds."""
    return frame(ws, _PACE, "team.pace", project_id=project_id, longest=longest).set_index("clerk")


def seconds_an_answer(ws: Workspace, project_id: str) -> float | None:
    return ws.value("team.seconds_an_answer", project_id=project_id)


def double_reviews(ws: Workspace, project_id: str) -> pd.DataFrame:
    return frame(ws, _DOUBLE_REVIEW, "team.double_reviews", project_id=project_id)


def known_answers(ws: Workspace, project_id: str) -> pd.DataFrame:
    return pd.DataFrame(ws.rows("team.known_answers", project_id=project_id), columns=_KNOWN_ANSWER)


def last_worked_on(ws: Workspace, project_id: str, limit: int = 200) -> list[str]:
    return [row["a_id"] for row in ws.rows("team.recent_cases", project_id=project_id, limit=limit)]
