"""The cases that wait for a manager: answers that cannot all hold, and clerks who were unsure."""

import pandas as pd

from erl_core.linkage.deciding.claims import ClaimStatus
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.labels import absent_ids, weighed_answers
from erl_core.workspace.review.store.rows import CaseKey


def disputed_cases(ws: Workspace, project_id: str) -> list[CaseKey]:
    """One for each conflict, however many records it concerns. Those of audits come last."""
    a_ids = {*weighed_answers(ws, project_id).contested["dispute"], *unsure_cases(ws, project_id)}
    audits = [CaseKey(**row) for row in ws.rows("queue.audit_disputes", project_id=project_id)]
    return [CaseKey("", 0, a_id) for a_id in sorted(a_ids)] + audits


def disputed_records(ws: Workspace, project_id: str) -> list[str]:
    """The A ids whose link or cluster is in dispute."""
    claims = weighed_answers(ws, project_id).contested
    claims = claims[claims["standing"] == ClaimStatus.DISPUTED]
    others = claims["b_id"] if get_project(ws, project_id).task.clusters else []
    return sorted({*claims["a_id"], *others, *unsure_cases(ws, project_id)})


def contested_claims(ws: Workspace, project_id: str, a_id: str) -> pd.DataFrame:
    """The claims that make this case's dispute, oldest first."""
    claims = weighed_answers(ws, project_id).contested
    return claims[claims["dispute"] == a_id]


def unsure_cases(ws: Workspace, project_id: str) -> set[str]:
    """Those on which nobody has ruled, and whose record is in the file."""
    a_ids = {row["a_id"] for row in ws.rows("queue.unsure", project_id=project_id)}
    if not a_ids:
        return a_ids
    run = run_in_force(ws, project_id)
    return a_ids - set(absent_ids(ws, project_id, run.a_version, a_ids))
