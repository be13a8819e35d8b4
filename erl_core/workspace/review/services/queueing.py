"""Which cases are asked and by what rules, and how far the work has come."""

import threading
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import ValidationError

from erl_core.domain.errors import InputError
from erl_core.domain.settings import first_problem
from erl_core.linkage.routing.queueing import review_order
from erl_core.workspace.core.services.access import Actor, Role, allow, guarded
from erl_core.workspace.core.store.additions import Addition, all_additions
from erl_core.workspace.core.store.runs import StoredRun, get_run, run_in_force
from erl_core.workspace.core.store.versions import versions_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.cards import allowed_columns
from erl_core.workspace.review.store.disputes import disputed_cases, disputed_records
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.review.store.queue import (
    QueueStatus,
    earlier_cases,
    get_policy,
    known_cases,
    pairs_seen,
    queue_status,
    run_candidates,
    run_cases,
    set_policy,
    with_cards,
)
from erl_core.workspace.review.store.queue_state import queue_state_of
from erl_core.workspace.review.store.rows import Policy

KNOWN_CASES = 500
"""The most cases with a known answer that are kept ready for mixing in."""
ANALYSTS_SET = frozenset({"instructions", "a_columns", "b_columns", "candidates", "learn"})
"""What is on the card, and whether the model learns, is the analyst's choice. The rest is the manager's."""

_preparing = threading.Lock()


@dataclass(frozen=True)
class Progress:
    left: int
    """The cases that nobody has answered."""
    done: int
    disputes: int
    audit: int = 0
    """Those of `left` that belong to an audit."""
    second: int = 0
    """Answered cases that wait for a second review."""
    mine: int = 0
    """The cases, second reviews included, that the acting user could be given."""


review_policy = guarded(Role.ANALYST, get_policy)


@allow(Role.CLERK)
def queue_progress(actor: Actor, project_id: str) -> Progress:
    refresh_queue(actor.ws, project_id)
    with queue_state_of(actor.ws, project_id) as state:
        first, done = state.unanswered(), sum(bool(entry.answers) for entry in state.entries.values())
        second = len(state.open) - len(first)
        mine = 0 if actor.name in state.set_aside else sum(1 for _ in state.open_to(actor.name))
    disputes = len(disputed_cases(actor.ws, project_id))
    return Progress(len(first), done, disputes, sum(bool(key.audit_id) for key in first), second, mine)


@allow(Role.ANALYST)
def awaiting_review(actor: Actor, project_id: str) -> pd.Index:
    """The A ids that are queued and unanswered, or in dispute."""
    refresh_queue(actor.ws, project_id)
    with queue_state_of(actor.ws, project_id) as state:
        queued = [key.a_id for key in state.unanswered() if not key.audit_id]
    return pd.Index(queued + disputed_records(actor.ws, project_id), dtype="str")


@allow(Role.ANALYST)
def keep_going(actor: Actor, project_id: str, more: int = 100) -> None:
    """Queue the next hardest cases, beyond those that the run sent to review. A new run starts afresh."""
    ws = actor.ws
    with ws.transaction():
        if not (status := queue_status(ws, project_id)):
            raise InputError("The project has no cases yet. Make its links on the Link screen.")
        run = get_run(ws, project_id, status.run_id)
        order = review_order(run_cases(ws, run, everything=True), run.settings)
        beyond = order.loc[~order["routed"], "a_id"].iloc[status.depth :]
        unlabelled = np.flatnonzero(~beyond.isin(project_labels(ws, project_id).a_ids))[: max(more, 1)]
        if not len(unlabelled):
            raise InputError("Every case has been queued or answered already.")
        _build(ws, run, replace(status, depth=status.depth + int(unlabelled[-1]) + 1))


@allow(Role.ANALYST)
def card_choices(actor: Actor, project_id: str) -> dict[str, tuple[list[str], list[str]]]:
    """For each side, the file's columns and those of them that clerks may see."""
    ws, run = actor.ws, run_in_force(actor.ws, project_id)
    a, b = versions_of(ws, project_id, run)
    in_a, in_b = allowed_columns(get_policy(ws, project_id), run.settings.fields, a, b)
    choices = {"a": (list(a.layout.columns), in_a), "b": (list(b.layout.columns), in_b)}
    return {side: choices[side] for side in run.task.sides}


@allow(Role.ANALYST)
def change_policy(actor: Actor, project_id: str, **changes: object) -> Policy:
    if changes.keys() - ANALYSTS_SET:
        actor.require(Role.MANAGER)
    with actor.ws.transaction():
        try:
            policy = get_policy(actor.ws, project_id).but(**changes)
        except ValidationError as error:
            raise InputError(f"Nothing was changed, because {first_problem(error)}") from None
        if () in (policy.a_columns, policy.b_columns):
            raise InputError("Clerks would see nothing of a record. Allow at least one column of each file.")
        set_policy(actor.ws, project_id, policy)
    return policy


def refresh_queue(ws: Workspace, project_id: str, *, wait: bool = True) -> None:
    """Build the queue again if the run in force, or anything else that it follows from, has changed.

    The queue of a new run on the same files is prepared without the write lock. Callers that need not `wait` go on
    with the old one meanwhile, so that a run does not hold up the whole team.
    """

    def due() -> QueueStatus | None:
        status = queue_status(ws, project_id)
        return status if status and not status.fresh else None

    if (status := due()) and status.usable:
        if _preparing.acquire(blocking=False):
            try:
                run = get_run(ws, project_id, status.run_id)
                cards = _cards(ws, run, status.depth)
                with queue_state_of(ws, project_id) as queue_state:
                    if due() == status:
                        queue_state.replace_cases(run, status, cards)
            finally:
                _preparing.release()
        elif not wait:
            return
    if due():
        with ws.transaction():
            if status := due():
                _build(ws, run_in_force(ws, project_id), status)


def _build(ws: Workspace, run: StoredRun, status: QueueStatus) -> None:
    with queue_state_of(ws, run.project_id) as queue_state:
        queue_state.replace_cases(run, status, _cards(ws, run, status.depth))


def _cards(ws: Workspace, run: StoredRun, depth: int) -> pd.DataFrame:
    """In order: the reopened and added, the answered, the run's, and the known.

    The answered need at most a second review, which so keeps its place whatever a new run sends.
    """
    earlier = earlier_cases(ws, run.project_id)
    known = known_cases(ws, run.project_id, KNOWN_CASES)
    routed = _routed(ws, run, depth, earlier["a_id"])
    added = [one for one in all_additions(ws, run.project_id) if one.cells is None]
    first = [earlier[earlier["reason"] != ""], _cases([one.a_id for one in added])]
    wanted = pd.concat([*first, earlier, routed.assign(reason="")]).assign(wanted=True)
    asked = pd.concat([wanted, _cases(known).assign(wanted=False)]).drop_duplicates("a_id")
    asked = asked.assign(look=0, position=np.arange(len(asked)))
    shown = run_candidates(ws, run, asked, get_policy(ws, run.project_id).candidates)
    return with_cards(ws, run.project_id, run.versions, asked, _with_doubts(shown, added))


def _cases(a_ids: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"a_id": a_ids, "origin": "queue", "reason": ""}, dtype="str")


def _with_doubts(shown: pd.DataFrame, added: list[Addition]) -> pd.DataFrame:
    """What made a lookup doubtful may be no candidate of the run, which seeks none within a unique source."""
    doubts = pd.DataFrame([(one.a_id, b_id) for one in added for b_id in one.doubts], columns=["a_id", "b_id"])
    return pd.concat([doubts, shown]).drop_duplicates(["a_id", "b_id"], keep="last") if len(doubts) else shown


def _routed(ws: Workspace, run: StoredRun, depth: int, earlier: pd.Series) -> pd.DataFrame:
    """The run's cases in the order to ask: a_id and origin."""
    everything = bool(depth or run.settings.routing.sample or run.task.clusters)
    cases = run_cases(ws, run, everything=everything)
    if cases.empty:
        return pd.DataFrame({"a_id": [], "origin": []}, dtype="str")
    order = review_order(cases, run.settings, teaching=get_policy(ws, run.project_id).learn)
    order = order[order["routed"] | ((~order["routed"]).cumsum() <= depth)][["a_id", "origin"]]
    if run.task.clusters:
        seen = pairs_seen(ws, run.project_id)
        order = _without_repeats(order, cases.set_index("a_id"), seen, earlier)
    return order


def _without_repeats(order: pd.DataFrame, cases: pd.DataFrame, seen: pd.DataFrame, earlier: pd.Series) -> pd.DataFrame:
    """With one file, several records pose the same question. Keep one, or none where another's card has settled it."""
    ids, best = order["a_id"], cases["best_b_id"].reindex(order["a_id"]).array
    faced = pd.MultiIndex.from_arrays([best, ids]).isin(pd.MultiIndex.from_frame(seen[["a_id", "b_id"]]))
    settled = faced | ids.isin(seen.loc[seen["match"], "b_id"]) | ids.isin(earlier)
    clusters = pd.Series(pd.factorize(cases["cluster_id"])[0], cases.index)
    ends = np.sort([clusters.reindex(ids), clusters.reindex(best, fill_value=-1)], axis=0)
    questions = pd.DataFrame(ends.T, order.index)[~settled]
    return order.loc[questions.drop_duplicates().index]
