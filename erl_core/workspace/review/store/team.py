"""Figures on the clerks' work."""

import pandas as pd

from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.frames import frame

_PACE = {"clerk": "str", "cases": "int64", "at_work": "bool"}
_PACE |= dict.fromkeys(["cases_an_hour", "median_seconds", "unsure"], "float64")
_DOUBLE_REVIEW = dict.fromkeys(["a_id", "clerk", "code"], "str")
_KNOWN_ANSWER = ["a_id", "clerk", "verdict", "shown", "chosen"]


def clerks_pace(ws: Workspace, project_id: str, longest: float) -> pd.DataFrame:
    """By clerk. No answer counts for more than `longest` seconds."""
    return frame(ws, _PACE, "team.pace", project_id=project_id, longest=longest).set_index("clerk")


def seconds_an_answer(ws: Workspace, project_id: str) -> float | None:
    return ws.value("training.seconds_an_answer", project_id=project_id)


def double_reviews(ws: Workspace, project_id: str) -> pd.DataFrame:
    return frame(ws, _DOUBLE_REVIEW, "team.double_reviews", project_id=project_id)


def known_answers(ws: Workspace, project_id: str) -> pd.DataFrame:
    return pd.DataFrame(ws.rows("team.known_answers", project_id=project_id), columns=_KNOWN_ANSWER)


def last_worked_on(ws: Workspace, project_id: str, limit: int) -> list[str]:
    return [row["a_id"] for row in ws.rows("team.recent_cases", project_id=project_id, limit=limit)]
