"""Questions on what counts as the same. An answer is an ordinary label, from which the model learns at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.lessons import DistinctOffer
from erl_core.domain.questions import QUESTION, Effect, Question, Survey
from erl_core.domain.settings.rules import Rule
from erl_core.linkage.scoring.auto.supervised.surveys import effect_of, questions_from
from erl_core.workflows.questions import differs
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.jobs import Job, latest_job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.versions import fetch_records
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.cards import Cell, view_between
from erl_core.workspace.review.store.judgements import add_corrections, all_corrections, undo_corrections
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.runs.services.learning import ANSWERS, keeps_its_model, learn_now
from erl_core.workspace.runs.services.linking import start_again
from erl_core.workspace.runs.store.surveys import surveyed_run, surveys_of

NOTE, REASON = "Question", "answered questions"
Pair = tuple[str, str]


@dataclass(frozen=True)
class Asking:
    possible: bool
    """Whether the run in force has questions at all."""
    hindrance: str
    """Why none can be answered now, as a clause."""
    answers: list[str]
    """The batches of the user's own answers that stand, newest first."""
    job: Job | None
    """The latest, if it is the one that learns from the answers."""
    distinct: list[DistinctOffer]


@dataclass(frozen=True)
class QuestionCard:
    question: Question
    differs: str
    fields: list[str]
    pairs: list[tuple[list[str], list[Cell]]]
    """The question's own and then those like it: one record's values, and the other's marked against them."""


@allow(Role.ANALYST)
def asking_state(actor: Actor, project_id: str) -> Asking:
    ws = actor.ws
    run, job, given = run_in_force(ws, project_id), latest_job(ws, project_id), all_corrections(ws, project_id)
    ours = job if job and job.kind == ANSWERS.name else None
    busy = "another job is running" if job and not ours and job.state == "running" else ""
    answers = given.loc[(given["note"] == NOTE) & (given["clerk"] == actor.name), "batch"].tolist()
    offers = [DistinctOffer.model_validate(one) for one in run.figures.get("distinct", ())]
    offers = [offer for offer in offers if offer.rule not in run.settings.rules]
    return Asking(surveyed_run(ws, run) is not None, keeps_its_model(ws, project_id) or busy, answers, ours, offers)


@allow(Role.ANALYST)
def next_question(actor: Actor, project_id: str, skipped: Sequence[Pair] = ()) -> QuestionCard | None:
    """The most useful one, given all the labels so far. None when nothing is left to ask."""
    ws, run = actor.ws, run_in_force(actor.ws, project_id)
    labels, passed = project_labels(ws, project_id), Labels.of((*pair, False) for pair in skipped)
    if not (found := questions_from(_surveys(ws, run), labels, 1, run.task.clusters, run.settings.seed, passed)):
        return None
    [question], view = found, view_between(ws, project_id, *run.versions)
    ids = [(question.a_id, question.b_id), *question.like_it]
    a, b = (
        fetch_records(ws, version, own).loc[list(own)].to_dict("records")
        for version, own in zip((view.a, view.b), zip(*ids, strict=True), strict=True)
    )
    records = view.texts("a", a)
    cells = view.compared(list(zip(records, view.texts("b", b), strict=True)), ids)
    phrase, fields = differs(run.settings.fields, a[0], b[0]), [column.name for column in view.columns]
    return QuestionCard(question, phrase, fields, list(zip(records, cells, strict=True)))


@allow(Role.ANALYST)
def answer_question(actor: Actor, project_id: str, a_id: str, b_id: str, same: bool) -> Effect | None:
    """Label the pair, start a refit, and forecast what that will change. Sending it again changes nothing."""
    with actor.ws.transaction():
        _require_asking(actor, project_id)
        before = project_labels(actor.ws, project_id)
        said = before.pairs
        if ((said["a_id"] == a_id) & (said["b_id"] == b_id) & (said["match"] == same)).any():
            return None
        pair = pd.DataFrame({"a_id": [a_id], "b_id": [b_id], "match": [same]})
        add_corrections(actor.ws, project_id, pair, actor.name, NOTE, QUESTION)
    return _learn(actor, project_id, before)


@allow(Role.ANALYST)
def undo_answer(actor: Actor, project_id: str, batch: str) -> Effect | None:
    """Take back one of the user's answers, and refit without it."""
    with actor.ws.transaction():
        if batch not in _require_asking(actor, project_id).answers:
            return None
        before = project_labels(actor.ws, project_id)
        undo_corrections(actor.ws, project_id, batch, actor.name)
    return _learn(actor, project_id, before)


@allow(Role.ANALYST)
def learn_from_answers(actor: Actor, project_id: str) -> Job:
    """The run comes into force however much it changes, since the user sees that and can undo it."""
    _require_asking(actor, project_id)
    return learn_now(actor, project_id, REASON)


@allow(Role.ANALYST)
def start_with_distinct(actor: Actor, project_id: str, rule: Rule) -> Job:
    """Take up the offer of a distinct column, which the project then keeps."""
    rules = tuple(dict.fromkeys([*get_project(actor.ws, project_id).settings.rules, rule]))
    return start_again(actor, project_id, "distinct column", rules=rules)


def _learn(actor: Actor, project_id: str, before: Labels) -> Effect:
    ws, run = actor.ws, run_in_force(actor.ws, project_id)
    learn_from_answers(actor, project_id)
    return effect_of(_surveys(ws, run), before, project_labels(ws, project_id), run.task.clusters, run.settings)


def _surveys(ws: Workspace, run: StoredRun) -> tuple[Survey, ...]:
    return surveys_of(surveyed) if (surveyed := surveyed_run(ws, run)) else ()


def _require_asking(actor: Actor, project_id: str) -> Asking:
    if (state := asking_state(actor, project_id)).hindrance:
        raise InputError(f"Nothing was changed, because {state.hindrance}.")
    return state
