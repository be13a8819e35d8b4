"""The record of each job and of how it ended."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from erl_core.domain.errors import InputError
from erl_core.workspace.core.store.workspace import Workspace, new_id

State = Literal["running", "done", "failed", "cancelled"]
BACKGROUND = "learn"
"""The kind of job that nobody starts or waits for. It gives way to any other."""
INTERRUPTED = (
    "The server stopped before this job finished. Earlier results and all labels are untouched. Start it again."
)


@dataclass(frozen=True)
class Job:
    id: str
    project_id: str
    kind: str
    title: str
    state: State
    message: str
    """How it ended, for the user."""
    error: str
    """The class of the error that ended it, such as "ModelUnavailable"."""
    created_by: str
    created_at: datetime
    ended_at: datetime | None


def add_job(ws: Workspace, project_id: str, kind: str, title: str, user: str) -> Job:
    job_id = new_id()
    ws.run("jobs.add", id=job_id, project_id=project_id, kind=kind, title=title, user=user)
    return get_job(ws, project_id, job_id)


def get_job(ws: Workspace, project_id: str, job_id: str) -> Job:
    return Job(**ws.rows("jobs.get", id=job_id, project_id=project_id)[0])


def latest_job(ws: Workspace, project_id: str, *, background: bool = False) -> Job | None:
    row = ws.one("jobs.latest", project_id=project_id, lane=BACKGROUND, background=background)
    return Job(**row) if row else None


def require_no_job(ws: Workspace, project_id: str) -> None:
    if (job := latest_job(ws, project_id)) and job.state == "running":
        raise InputError(f"Another job is running: {job.title}. Wait for it, or cancel it.")


def end_job(ws: Workspace, job_id: str, state: State, message: str = "", error: str = "") -> None:
    """Only the first ending counts."""
    ws.run("jobs.end", id=job_id, state=state, message=message, error=error)


def fail_interrupted_jobs(ws: Workspace) -> None:
    """For a workspace that has just been opened, in which nothing can be running."""
    ws.run("jobs.fail_running", message=INTERRUPTED)
