"""Learning while clerks work, and taking up the settings that the labels speak for."""

import logging
import threading
from collections import Counter

from erl_core.domain.changes import Change, Waits
from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.lessons import Offer
from erl_core.domain.settings import Settings
from erl_core.linkage.routing.advice import ROUND
from erl_core.linkage.routing.routes import answered_in_queue
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, cancel_job, is_busy, start_job
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.core.store.jobs import BACKGROUND, Job, latest_job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import StoredRun, all_runs, run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.carrying_over import labels_on
from erl_core.workspace.quality.store.audits import open_audit
from erl_core.workspace.quality.store.signoffs import all_signoffs
from erl_core.workspace.review.store.judgements import cases_seen_by, clerks_set_aside
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.review.store.queue import get_policy, queue_status
from erl_core.workspace.review.store.queue_state import queue_state_of
from erl_core.workspace.runs.jobs.options import LinkOptions
from erl_core.workspace.runs.services.drafts import WAITS, discard_draft, propose, store_job_run
from erl_core.workspace.runs.services.linking import LINK, start_again

LEARNER = "erlink"
"""The name under which a refit that nobody started is recorded."""
LEARNT = "learnt during review"
TITLE = "Learning from the answers"
FEWEST_NEW = 10

_log = logging.getLogger("erlink")
_answers = Counter[str]()


def count_answer(ws: Workspace, project_id: str) -> None:
    """After each round of answers, see on another thread whether to refit. The card waits for none of it."""
    _answers[project_id] += 1
    if _answers[project_id] >= ROUND:
        _answers[project_id] = 0
        threading.Thread(target=_learn_quietly, args=(ws, project_id), daemon=True).start()


def learn_if_due(ws: Workspace, project_id: str) -> Job | None:
    """Refit the run in force with its own settings, so that changes which the analyst has not yet run stay unused."""
    if _hindrance(ws, project_id) or is_busy(ws, project_id):
        return None
    run, labels = run_in_force(ws, project_id), project_labels(ws, project_id)
    # A refit that was discarded or rolled back is not made again from much the same answers.
    tried = max(one.labels for one in all_runs(ws, project_id) if one.number >= run.number)
    if len(labels) - tried < max(FEWEST_NEW, tried // 10):
        return None
    with queue_state_of(ws, project_id) as queue_state:
        waiting = sum(entry.needs == "first" for entry in queue_state.open)
    # The cases that are asked even if they seem easy are not asked anew by each refit, or the queue would never end.
    depth = status.depth if (status := queue_status(ws, project_id)) else 0
    floor = max(run.settings.routing.clerks.at_least - answered_in_queue(labels), 0) + depth
    options = LinkOptions(earlier=run.id, same_files=True, at_least=min(floor, waiting))
    learner, settings = Actor(ws, LEARNER, Role.MANAGER), _as_fitted(run)
    change, given = Change(reason=LEARNT, waits="on a change"), {"labels": labels}
    return start_job(learner, project_id, LEARN, TITLE, settings=settings, labels=given, options=options, change=change)


@allow(Role.ANALYST)
def background_status(actor: Actor, project_id: str) -> str:
    """A sentence on why the project is not learning in the background now, or on its latest refit there."""
    if hindrance := _hindrance(actor.ws, project_id):
        return hindrance
    job = latest_job(actor.ws, project_id, background=True)
    run = run_in_force(actor.ws, project_id)
    made = [
        one
        for one in all_runs(actor.ws, project_id)
        if one.reason == LEARNT and job and one.created_at >= job.created_at
    ]
    if run in made:
        return f"Run {run.number} learnt from {run.labels:,} labelled records."
    if job is None or job.state == "cancelled" or made:
        return f"The model is refitted after about {ROUND} answers, and the queue is ordered again."
    return "A refit is running now." if job.state == "running" else job.message


@allow(Role.ANALYST)
def offer_in_force(actor: Actor, project_id: str) -> Offer:
    """What the labels of the run in force spoke for, while the project still has that run's files and settings."""
    run, project = run_in_force(actor.ws, project_id), get_project(actor.ws, project_id)
    now = project.settings.completed_by(run.settings)
    stands = run.is_on_files_of(project) and (now.fields, now.k) == (run.settings.fields, run.settings.k)
    return Offer.model_validate(run.figures.get("offer", {}) if stands else {})


@allow(Role.ANALYST)
def start_with_offer(actor: Actor, project_id: str, offer: Offer) -> Job:
    """Refit, with settings that the project then keeps."""
    return start_again(actor, project_id, "refit", keep_model=False, **offer.changes)


@allow(Role.ANALYST)
def learn_now(actor: Actor, project_id: str, reason: str, waits: Waits = "never") -> Job:
    """Refit the run in force with its own settings. An earlier refit of this kind gives way, since it is outdated."""
    ws = actor.ws
    if (job := latest_job(ws, project_id)) and job.kind == ANSWERS.name:
        cancel_job(actor, project_id)
    run = run_in_force(ws, project_id)
    return start_job(
        actor,
        project_id,
        ANSWERS,
        TITLE,
        on=run,
        settings=_as_fitted(run),
        labels={"labels": labels_on(ws, project_id, run)},
        options=LinkOptions(earlier=run.id, same_files=True),
        change=Change(reason=reason, waits=waits),
    )


@allow(Role.ANALYST)
def forget_set_aside(actor: Actor, project_id: str, clerk: str) -> str:
    """Once a clerk's answers are set aside, have the model forget them too. Returns a sentence on that."""
    ws = actor.ws
    run, draft = run_in_force(ws, project_id), get_draft(ws, project_id)
    cases, aside = cases_seen_by(ws, project_id, clerk), clerk in clerks_set_aside(ws, project_id)
    if aside and draft and not draft.has_new_files and draft.run.learned_ids().isin(cases).any():
        discard_draft(actor, project_id, draft.run.id)
    if run.settings.traits.tuning != "gated" or not aside or not run.learned_ids().isin(cases).any():
        return ""
    waits: Waits = "always" if _vouched_for(ws, run) else "never"
    try:
        learn_now(actor, project_id, f"without the answers of {clerk}", waits)
    except InputError as error:
        return f"The model has learnt from them, so refit it on the Train screen. {error}"
    return "The model is being refitted without them." + (
        " That run will wait on Results." if waits == "always" else ""
    )


def keeps_its_model(ws: Workspace, project_id: str) -> str:
    """Why answers alone must not replace the run in force, as a clause. Blank if they may."""
    run = run_in_force(ws, project_id)
    causes = {
        "the run in force is not of the method auto": run.settings.traits.tuning != "gated",
        "the files have changed since the run in force": not run.is_on_files_of(get_project(ws, project_id)),
        "a draft waits on the Results screen": get_draft(ws, project_id) is not None,
    }
    return next((cause for cause, holds in causes.items() if holds), _vouched_for(ws, run))


def _vouched_for(ws: Workspace, run: StoredRun) -> str:
    if open_audit(ws, run.project_id):
        return "an audit is open"
    signed = any(one.run_number == run.number and not one.withdrawn_at for one in all_signoffs(ws, run.project_id))
    return "the run in force is signed off" if signed else ""


def _hindrance(ws: Workspace, project_id: str) -> str:
    if not get_policy(ws, project_id).learn:
        return "The model changes only when you refit it."
    return f"Paused, because {cause}." if (cause := keeps_its_model(ws, project_id)) else ""


def _as_fitted(run: StoredRun) -> Settings:
    """Its transformers stay as they are."""
    return run.settings.but(neural=run.settings.neural.but(fine_tune=False))


def _learn_quietly(ws: Workspace, project_id: str) -> None:
    try:
        learn_if_due(ws, project_id)
    except ErlinkError as error:  # Another job began meanwhile, or the project or the server has gone.
        _log.info("No refit in the background: %s", type(error).__name__)


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    other = latest_job(ws, job.project_id)
    overtaken = get_project(ws, job.project_id).run_id != task.given(LinkOptions).earlier or (
        other and other.state == "running"
    )
    if overtaken or _hindrance(ws, job.project_id):
        return "The latest refit was not used, because the project changed while it ran."
    run, change = store_job_run(ws, job, task)
    return f"Run {run.number} {'is in force.' if propose(ws, run, change) else WAITS}"


LEARN = JobKind(BACKGROUND, "erl_core.workspace.runs.jobs.link", _commit)
ANSWERS = JobKind("answers", LINK.module, LINK.commit)
