"""Starting a run, and storing it when the worker has made it."""

from dataclasses import replace
from typing import Any

from erl_core.domain.catalogue import DEFAULT
from erl_core.domain.changes import Change
from erl_core.domain.tasks import UNIFY
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.projects import Project, get_project
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.sources import with_files_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.carrying_over import labels_on
from erl_core.workspace.projects.services.projects import update_settings
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.results.store.results import linked_records
from erl_core.workspace.runs.jobs.options import LinkOptions
from erl_core.workspace.runs.services.drafts import WAITS, propose, store_job_run


@allow(Role.ANALYST)
def start_link(actor: Actor, project_id: str, *, afresh: bool = False) -> Job:
    """Link the files on the Data screen, learning from the labels.

    Unless `afresh`, the run keeps the fine-tuned transformers in force, and reuses comparisons where it can.
    """
    project = get_project(actor.ws, project_id)
    earlier = run_in_force(actor.ws, project_id) if project.run_id and not afresh else None
    return _start(actor, project, earlier, Change(reason="link"))


@allow(Role.ANALYST)
def start_again(actor: Actor, project_id: str, reason: str, *, keep_model: bool = False, **settings: Any) -> Job:
    """Link the files in force, whatever else was uploaded. `settings` become the project's if the run is committed."""
    run = run_in_force(actor.ws, project_id)
    project = with_files_of(actor.ws, get_project(actor.ws, project_id), run)
    project = replace(project, settings=(run.settings if keep_model else project.settings).but(**settings))
    return _start(actor, project, run, Change(reason=reason, settings=tuple(settings)), keep_model)


@allow(Role.ANALYST)
def start_with_rules(actor: Actor, project_id: str) -> Job:
    """Apply the project's rules with the model in force."""
    rules = get_project(actor.ws, project_id).settings.rules
    return start_again(actor, project_id, "rules", keep_model=True, rules=rules)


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


def _start(actor: Actor, project: Project, earlier: StoredRun | None, change: Change, keep_model: bool = False) -> Job:
    same_files = earlier is not None and earlier.is_on_files_of(project)
    return start_job(
        actor,
        project.id,
        LINK,
        project.task.working,
        on=project,
        settings=project.settings,
        labels={"labels": labels_on(actor.ws, project.id, project)},
        options=LinkOptions(earlier=earlier.id if earlier else None, same_files=same_files, keep_model=keep_model),
        change=change,
    )


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    run, change = store_job_run(ws, job, task)
    return _summary(ws, run) if propose(ws, run, change) else f"Run {run.number} {WAITS}"


def _summary(ws: Workspace, run: StoredRun) -> str:
    final = final_of(ws, run)
    if run.task is UNIFY:
        linked = f"linked {linked_records(ws, final):,} of the {final.a.size:,} records"
        return f"Run {run.number} {linked} in {len(run.settings.sources or ())} sources."
    found = f"{'found a duplicate for' if run.task.clusters else 'linked'} {linked_records(ws, final):,}"
    return f"Run {run.number} {found} of {final.a.size:,} records."


LINK = JobKind("link", "erl_core.workspace.runs.jobs.link", _commit)
