"""A project's latest quick check."""

from dataclasses import dataclass

import pandas as pd

from erl_core.domain.lessons import Finding
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Row, Workspace
from erl_core.workspace.review.store.frames import SCORED_PAIR, frame

SAMPLED_CASES = 50_000


@dataclass(frozen=True)
class QuickCheck:
    a_ids: list[str]
    open: bool
    finding: Finding | None
    answers: str | None
    """The stamp of the run and the labels from which the finding was worked out."""


def latest_check(ws: Workspace, project_id: str) -> QuickCheck | None:
    if not (row := ws.one("quick_checks.get", project_id=project_id)):
        return None
    parsed: Row = {"finding": row["finding"] and Finding.model_validate_json(row["finding"])}
    return QuickCheck(**row | parsed)


def cases_to_check(ws: Workspace, project_id: str) -> list[str]:
    """The A ids of the open check, if there is one."""
    check = latest_check(ws, project_id)
    return check.a_ids if check and check.open else []


def add_check(ws: Workspace, run: StoredRun, a_ids: list[str]) -> None:
    ws.run("quick_checks.add", project_id=run.project_id, run_id=run.id, a_ids=a_ids)


def set_finding(ws: Workspace, project_id: str, finding: Finding, answers: str) -> None:
    ws.run("quick_checks.set_finding", project_id=project_id, finding=finding.model_dump_json(), answers=answers)


def close_check(ws: Workspace, project_id: str) -> None:
    ws.run("quick_checks.close", project_id=project_id)


def unanswered_candidates(ws: Workspace, run: StoredRun, labelled: pd.Index) -> pd.DataFrame:
    """What `across_scores` takes."""
    files = {"cases": run.cases, "candidates": run.candidates, "labelled": pd.DataFrame({"a_id": labelled})}
    about = {"project_id": run.project_id, "one_file": run.task.clusters, "most": SAMPLED_CASES}
    return frame(ws, SCORED_PAIR, "quick_checks.candidates", **files, **about)
