"""Starting a run, and storing it when the worker has made it."""

from datetime import UTC, datetime

from erl_core.domain.settings import Settings
from erl_core.jobs.task import Task
from erl_core.services.access import Actor, Role, allow
from erl_core.services.jobs import JobKind, start_job
from erl_core.services.runs import commit_run
from erl_core.store.jobs import Job
from erl_core.store.labels import project_labels
from erl_core.store.projects import get_project
from erl_core.store.runs import StoredRun, get_run
from erl_core.store.versions import get_version
from erl_core.store.workspace import Workspace


@allow(Role.ANALYST)
def start_link(
    actor: Actor, project_id: str, reason: str = "link", settings: Settings | None = None, keep_model: bool = False
) -> Job:
    """Link the project's files, learning from its labels or, with `keep_model`, applying the model in force."""
    ws = actor.ws
    labels = project_labels(ws, project_id)
    project = get_project(ws, project_id)
    run = get_run(ws, project_id, project.run_id) if project.run_id or keep_model else None
    same_files = run is not None and (run.a_version, run.b_version) == (project.a_version, project.b_version)
    options = {
        "reason": reason,
        "model_of": project.run_id if keep_model else None,
        "pairs_of": project.run_id if same_files else None,
    }
    title = "Finding duplicates" if project.one_file else "Linking"
    return start_job(actor, project_id, LINK, title, settings=settings, labels={"labels": labels}, options=options)


def commit_job_run(ws: Workspace, job: Job, task: Task, reason: str, *, use: bool = True) -> StoredRun:
    """Store the run that a worker wrote to the folder "run" of its task."""
    return commit_run(
        ws,
        job.project_id,
        task.folder / "run",
        a_version=task.a_version,
        b_version=task.b_version,
        reason=reason,
        seconds=(datetime.now(UTC) - job.created_at).total_seconds(),
        user=job.created_by,
        use=use,
    )


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    run = commit_job_run(ws, job, task, task.options["reason"])
    size = get_version(ws, job.project_id, run.a_version).size
    found = f"found a duplicate for {run.links:,}" if run.one_file else f"linked {run.links:,}"
    return f"Run {run.number} {found} of {size:,} records."


LINK = JobKind("link", "erl_core.jobs.link", _commit)
