"""The quick check: some twenty cases from across the scores, a verdict, and one step that applies what was learnt."""

from dataclasses import dataclass

from erl_core.domain.errors import InputError
from erl_core.domain.lessons import Finding
from erl_core.linkage.routing.teaching import across_scores
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.queueing import refresh_queue
from erl_core.workspace.review.store.labels import labels_stamp, project_labels
from erl_core.workspace.review.store.queue_state import queue_state_of
from erl_core.workspace.review.store.quick_checks import (
    add_check,
    close_check,
    latest_check,
    set_finding,
    unanswered_candidates,
)
from erl_core.workspace.runs.jobs.options import CheckOptions
from erl_core.workspace.runs.services.learning import start_with_offer


@dataclass(frozen=True)
class CheckState:
    possible: bool
    """Whether the run in force is of the project's files, by a method that learns in this way."""
    suggested: bool
    """Whether the project has had no check, and its model has learnt from no label."""
    open: bool = False
    size: int = 0
    left: int = 0
    finding: Finding | None = None
    """Of the run in force, and the answers as they now stand."""


@allow(Role.ANALYST)
def check_state(actor: Actor, project_id: str) -> CheckState:
    ws = actor.ws
    run, check = run_in_force(ws, project_id), latest_check(ws, project_id)
    possible = run.settings.traits.tuning == "gated" and run.is_on_files_of(get_project(ws, project_id))
    if not (possible and check and check.open):
        return CheckState(possible, possible and not check and not run.labels)
    refresh_queue(ws, project_id)
    with queue_state_of(ws, project_id) as queue_state:
        left = len(queue_state.to_check())
    finding = check.finding if check.answers == _stamp(ws, run) else None
    return CheckState(True, False, True, len(check.a_ids), left, finding)


@allow(Role.ANALYST)
def start_check(actor: Actor, project_id: str) -> None:
    """Put the cases first in the queue. A check that is open goes on."""
    ws = actor.ws
    if (state := check_state(actor, project_id)).open:
        return
    if not state.possible:
        raise InputError("A quick check needs a run of the method auto on the project's files. Link them first.")
    run = run_in_force(ws, project_id)
    candidates = unanswered_candidates(ws, run, project_labels(ws, project_id).a_ids)
    if candidates.empty:
        raise InputError("No case is left to check: each is answered, decided by a rule, or without candidates.")
    add_check(ws, run, across_scores(candidates, run.threshold, run.task.clusters).tolist())
    with queue_state_of(ws, project_id) as queue_state:
        queue_state.release(actor.name, "review")


@allow(Role.ANALYST)
def start_verdict(actor: Actor, project_id: str) -> Job:
    """Work out the finding from the answers so far. `check_state` then gives it."""
    ws, check = actor.ws, latest_check(actor.ws, project_id)
    if not (check and check_state(actor, project_id).open):
        raise InputError("No quick check is open. Start one on the Results screen.")
    run = run_in_force(ws, project_id)  # It may be newer than the check, and it is the one that would be refitted.
    options = CheckOptions(run=run.id, asked=tuple(check.a_ids), answers=_stamp(ws, run))
    labels, settings = {"labels": project_labels(ws, project_id)}, run.settings
    return start_job(
        actor, project_id, CHECK, "Weighing the answers", settings=settings, labels=labels, options=options
    )


@allow(Role.ANALYST)
def apply_check(actor: Actor, project_id: str) -> Job:
    """Take the finding's offer, refit, and close the check."""
    if not (finding := check_state(actor, project_id).finding):
        raise InputError("The quick check has no verdict to apply, or it was applied already.")
    job = start_with_offer(actor, project_id, finding.offer, "quick check")
    close_check(actor.ws, project_id)
    return job


@allow(Role.ANALYST)
def end_check(actor: Actor, project_id: str) -> None:
    """Leave the run as it is. The answers stay, as labels."""
    close_check(actor.ws, project_id)


def _stamp(ws: Workspace, run: StoredRun) -> str:
    return f"{run.id} {labels_stamp(ws, run.project_id)}"


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    finding = Finding.model_validate_json((task.folder / "finding.json").read_bytes())
    set_finding(ws, job.project_id, finding, task.given(CheckOptions).answers)
    return f"The quick check's verdict: {finding.verdict}."


CHECK = JobKind("check", "erl_core.workspace.runs.jobs.quick_check", _commit)
