"""Long work: a worker process computes, and the server commits the result in one transaction."""

import logging
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from erl_core.domain.changes import Change
from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.failures import message_for, trace_for_log
from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.settings.base import Frozen
from erl_core.workspace.core.jobs.supervisor import Failure, Supervisor
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.jobs import INTERRUPTED, Job, add_job, end_job, get_job, latest_job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.tokens import matchable_columns
from erl_core.workspace.core.store.versions import OnFiles
from erl_core.workspace.core.store.workspace import Workspace, flush

_log = logging.getLogger("erlink")


@dataclass(frozen=True)
class JobKind:
    name: str
    module: str
    """Where the worker finds `work(task, progress)`. The server does not import it."""
    commit: Callable[[Workspace, Job, Task], str]
    """Stores what the worker wrote, inside a transaction, and returns a sentence for the user."""


@dataclass(frozen=True)
class JobStatus:
    job: Job
    stage: str = ""
    done: float = 0
    seconds_left: float | None = None
    figures: list[dict[str, Any]] = field(default_factory=list)
    """While it runs: each report of live figures, with its stage and share done."""


@dataclass
class _Live:
    ws: Workspace
    supervisor: Supervisor
    ended: threading.Event = field(default_factory=threading.Event)
    unsaved: Failure | None = None
    """A failure that could not be recorded, as when the disk is full."""


_live: dict[str, _Live] = {}


@allow(Role.ANALYST)
def start_job(
    actor: Actor,
    project_id: str,
    kind: JobKind,
    title: str,
    *,
    on: OnFiles | None = None,
    settings: Settings | None = None,
    labels: dict[str, Labels] | None = None,
    options: Frozen | None = None,
    change: Change | None = None,
) -> Job:
    """Start work, by default `on` the project's files and with its settings. A project runs one job at a time."""
    ws = actor.ws
    job = None
    try:
        with ws.transaction():
            project = get_project(ws, project_id)
            files = on or project
            if not (files.a_version and files.b_version):
                raise InputError("The project lacks a file. Upload it on the Data screen.")
            if running := running_job(actor, project_id):
                raise InputError(f"Another job is running: {running.title}. Wait for it, or cancel it.")
            if giving_way := _running(ws, project_id, background=True):
                giving_way.supervisor.cancel()
            job = add_job(ws, project_id, kind.name, title, actor.name)
            task = Task(
                folder=ws.path / "tmp" / job.id,
                project_folder=ws.folder(project_id),
                settings=settings or project.settings,
                a_version=files.a_version,
                b_version=files.b_version,
                options=dict(options or {}),
                change=change,
                matchable=matchable_columns(ws, project_id),
            )
            task.write(labels or {})
            _live[job.id] = _Live(ws, Supervisor(kind.module, task.folder))
    except Exception:
        if job:
            _live.pop(job.id, None)
            shutil.rmtree(ws.path / "tmp" / job.id, ignore_errors=True)
        raise
    threading.Thread(target=_see_through, args=(ws, kind, job, task), daemon=True).start()
    return job


@allow(Role.ANALYST)
def job_status(actor: Actor, project_id: str) -> JobStatus | None:
    """The project's latest job."""
    job = latest_job(actor.ws, project_id)
    if job is None or job.state != "running" or not (live := _live.get(job.id)):
        return JobStatus(job) if job else None
    if live.unsaved:
        return JobStatus(replace(job, state="failed", message=live.unsaved.message, error=live.unsaved.error))
    worker = live.supervisor
    return JobStatus(job, worker.stage, worker.done, worker.seconds_left, list(worker.figures))


@allow(Role.ANALYST)
def running_job(actor: Actor, project_id: str) -> Job | None:
    status = job_status(actor, project_id)
    return status.job if status and status.job.state == "running" else None


@allow(Role.ANALYST)
def cancel_job(actor: Actor, project_id: str) -> None:
    """Stop the project's job, if one is running, and wait until its worker is gone."""
    for background in (False, True):
        if live := _running(actor.ws, project_id, background):
            live.supervisor.cancel()
            live.ended.wait()


@allow(Role.ANALYST)
def wait_for_job(actor: Actor, project_id: str) -> Job:
    """Wait until the project's latest job has ended. If it did not succeed, raise its message."""
    if live := _running(actor.ws, project_id):
        live.ended.wait()
    status = job_status(actor, project_id)
    if status is None or status.job.state != "done":
        raise ErlinkError(status.job.message if status else "This project has no job to wait for.")
    return status.job


def is_busy(ws: Workspace, project_id: str) -> bool:
    """Whether any job is running, even in the background."""
    return any(_running(ws, project_id, background) for background in (False, True))


def stop_jobs(ws: Workspace) -> None:
    """Before the workspace closes."""
    for job_id, live in list(_live.items()):
        if live.ws is ws:
            with suppress(ErlinkError):
                end_job(ws, job_id, "failed", INTERRUPTED)
            live.supervisor.cancel()
            live.ended.wait()


def _running(ws: Workspace, project_id: str, background: bool = False) -> _Live | None:
    job = latest_job(ws, project_id, background=background)
    return _live.get(job.id) if job else None


def _see_through(ws: Workspace, kind: JobKind, job: Job, task: Task) -> None:
    live = _live[job.id]
    try:
        failure = live.supervisor.run()
        if live.supervisor.cancelled:
            end_job(ws, job.id, "cancelled", "Cancelled. Earlier results are untouched.")
            failure = None
        elif not failure:
            flush(task.folder)  # Now, and not while clerks wait for the write lock.
            with ws.transaction():
                end_job(ws, job.id, "done", kind.commit(ws, get_job(ws, job.project_id, job.id), task))
    except Exception as error:
        failure = Failure(message_for(error), type(error).__name__, trace_for_log(error))
    # Deleted first, so that a full disk has room again for the note that says so.
    shutil.rmtree(task.folder, ignore_errors=True)
    if failure:
        _log.warning("Job %s (%s) failed: %s", job.id, job.kind, failure.trace or failure.error)
        live.unsaved = failure
        with suppress(Exception):
            end_job(ws, job.id, "failed", failure.message, failure.error)
            live.unsaved = None
    if not live.unsaved:
        del _live[job.id]
    live.ended.set()
