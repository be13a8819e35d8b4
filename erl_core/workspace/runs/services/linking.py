"""Starting a run, and storing it when the worker has made it."""

from datetime import UTC, datetime

from erl_core.domain.catalogue import DEFAULT
from erl_core.domain.settings import Settings
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import update_settings
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.results.store.results import linked_records
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.runs.services.runs import commit_run


@allow(Role.ANALYST)
def start_link(
    actor: Actor,
    project_id: str,
    reason: str = "link",
    settings: Settings | None = None,
    keep_model: bool = False,
    *,
    afresh: bool = False,
) -> Job:
    """Link the project's files, learning from its labels or, with `keep_model`, applying the model in force.

    Unless `afresh`, the run keeps the fine-tuned transformers in force, and reuses comparisons where it can.
    """
    project = get_project(actor.ws, project_id)
    run = run_in_force(actor.ws, project_id) if keep_model or (project.run_id and not afresh) else None
    same_files = run is not None and run.is_on_files_of(project)
    options = {"reason": reason, "earlier": run and run.id, "same_files": same_files, "keep_model": keep_model}
    title = project.task.working
    labels = {"labels": project_labels(actor.ws, project_id)}
    return start_job(actor, project_id, LINK, title, settings=settings, labels=labels, options=options)


@allow(Role.ANALYST)
def start_link_without_models(actor: Actor, project_id: str) -> Job:
    """Turn off every setting that needs a pretrained model, and link."""
    settings = get_project(actor.ws, project_id).settings
    method = DEFAULT if settings.traits.compares_by_transformer else settings.method
    update_settings(
        actor,
        project_id,
        method=method,
        blocking=settings.blocking.but(by=None if method == DEFAULT else "terms"),
        fields=tuple(field.but(embed=False) for field in settings.fields),
        neural=settings.neural.but(fine_tune=False),
    )
    return start_link(actor, project_id, afresh=True)


@allow(Role.ANALYST)
def summary_in_force(actor: Actor, project_id: str) -> str:
    """What a link job said when it ended, brought up to date with answers and rollbacks."""
    return _summary(actor.ws, run_in_force(actor.ws, project_id))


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
    return _summary(ws, commit_job_run(ws, job, task, task.options["reason"]))


def _summary(ws: Workspace, run: StoredRun) -> str:
    final = final_of(ws, run)
    if run.settings.sources:
        linked = f"linked {linked_records(ws, final):,} of the {final.a.size:,} records"
        return f"Run {run.number} {linked} in {len(run.settings.sources)} sources."
    found = f"{'found a duplicate for' if run.task.clusters else 'linked'} {linked_records(ws, final):,}"
    return f"Run {run.number} {found} of {final.a.size:,} records."


LINK = JobKind("link", "erl_core.workspace.runs.jobs.link", _commit)
