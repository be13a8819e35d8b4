"""Where a project stands, and what the acting user should do next."""

from dataclasses import dataclass

from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import running_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import StoredRun, current_run
from erl_core.workspace.core.store.sources import current_versions
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.quality.store.audits import open_audit
from erl_core.workspace.results.services.changes import waiting_run
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.results.store.results import linked_records
from erl_core.workspace.review.services.queueing import queue_progress
from erl_core.workspace.standardising.services.standards import PROPOSE, standardised_columns


@dataclass(frozen=True)
class Step:
    screen: str
    label: str


@dataclass(frozen=True)
class ProjectStatus:
    step: Step | None
    """None when there is nothing for this user to do."""
    to_review: int = 0
    reviewed: int = 0
    finished: frozenset[str] = frozenset()
    """The screens whose work is done."""
    running: Job | None = None


@dataclass(frozen=True)
class ProjectSummary(ProjectStatus):
    files: tuple[Version, ...] = ()
    """This and the rest are not for clerks."""
    run: StoredRun | None = None
    linked: int = 0
    """With the answers laid over the run, as on Results."""


@allow(Role.CLERK)
def project_status(actor: Actor, project_id: str) -> ProjectStatus:
    """Asked on every screen, so it reads none of a run's files."""
    ws, project = actor.ws, get_project(actor.ws, project_id)
    left = done = disputes = 0
    if project.run_id:
        queue = queue_progress(actor, project_id)
        left, done, disputes = queue.mine, queue.done, queue.disputes
    review = Step("review", "Review the hard cases") if left else None
    if not actor.may(Role.ANALYST):
        return ProjectStatus(review, left, done)

    run = current_run(ws, project)
    if running := running_job(actor, project_id):
        step = Step("standardise" if running.kind == PROPOSE.name else "link", "Follow the progress")
    elif not project.has_files:
        step = Step("data", f"Upload {project.task.files}")
    elif waiting_run(actor, project_id):
        step = Step("results", "Check the draft")
    elif run is None and standardised_columns(actor, project_id):
        step = Step("standardise", "Open the standards")
    elif run is None or not run.is_on_files_of(project):
        step = Step("link", project.task.start)
    elif disputes and actor.may(Role.MANAGER):
        step = Step("team", "Settle the disputes")
    elif review:
        step = review
    elif done and not run.labels:
        step = Step("train", "Learn from the answers")
    elif actor.may(Role.MANAGER) and not open_audit(ws, project_id):
        step = Step("quality", "Measure the errors")
    else:
        step = Step("results", "Download the results")
    current = bool(run and run.is_on_files_of(project))
    finished = {"data": project.has_files, "link": current, "review": current and done and not (left or disputes)}
    return ProjectStatus(step, left, done, frozenset(screen for screen, so in finished.items() if so), running)


@allow(Role.CLERK)
def overview(actor: Actor, project_id: str) -> ProjectSummary:
    ws, project, stands = actor.ws, get_project(actor.ws, project_id), vars(project_status(actor, project_id))
    if not actor.may(Role.ANALYST):
        return ProjectSummary(**stands)
    run = current_run(ws, project)
    return ProjectSummary(
        **stands,
        files=tuple(current_versions(ws, project).values()),
        run=run,
        linked=linked_records(ws, final_of(ws, run)) if run else 0,
    )
