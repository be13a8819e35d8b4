"""Which case a user is given next: from the queue or from the disputes, as the desk is."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from erl_core.domain.errors import Forbidden
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.core.store.accounts import has_accounts
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.versions import get_version, rows_of
from erl_core.workspace.core.store.workspace import Workspace, new_id
from erl_core.workspace.review.services.disputes import answered_case, disputed_case, opening_of
from erl_core.workspace.review.services.grouping import Opening, in_groups
from erl_core.workspace.review.store.disputes import disputed_cases
from erl_core.workspace.review.store.judgements import cases_seen_by, judgements_on, own_judgements
from erl_core.workspace.review.store.labels import weighed_answers
from erl_core.workspace.review.store.queue_state import QueueState, queue_state_of
from erl_core.workspace.review.store.rows import Candidate, Case, CaseKey, Desk, Judgement, Lease, Purpose


@dataclass(frozen=True)
class Seat:
    """One user at one desk of one project, for the length of a transaction."""

    ws: Workspace
    project_id: str
    clerk: str
    desk: Desk
    queue_state: QueueState

    @property
    def run(self) -> StoredRun:
        return self.ws.remembered(("run", self.project_id), lambda: run_in_force(self.ws, self.project_id))

    @property
    def lease(self) -> Lease | None:
        return self.queue_state.lease(self.clerk, self.desk)

    def hold(self, lease: Lease) -> None:
        self.queue_state.hold(self.clerk, self.desk, lease)

    def release(self) -> None:
        self.queue_state.release(self.clerk, self.desk)

    def answers(self, *, only: str | None = None, limit: int = 1, offset: int = 0) -> list[Judgement]:
        """The user's own at this desk."""
        purposes = (Purpose.SETTLEMENT,) if self.desk == "disputes" else (Purpose.REVIEW, Purpose.KNOWN)
        return own_judgements(self.ws, self.project_id, self.clerk, purposes, only=only, limit=limit, offset=offset)

    def kept_lease(self) -> Lease | None:
        """The case that the user already holds, unless it no longer needs them."""
        lease = self.lease
        if lease is None or lease.replaces:
            return lease
        if self.queue_state.has_lost(self.clerk, self.desk):
            return None
        if self.desk == "disputes":
            return lease if self._is_up_to_date(lease) else None
        entry = self.queue_state.entries.get(lease.case.key)
        if entry and entry.needs == "second" and self.clerk in entry.barred:  # Answered at the other desk.
            return None
        needed = ("known",) if lease.purpose is Purpose.KNOWN else ("first", "second")
        # A case that a new run dropped from the queue stays until it is answered or skipped.
        return lease if lease.undone or entry is None or entry.needs in needed else None

    def next_lease(self) -> Lease | None:
        if self.desk == "disputes":
            key = self.queue_state.pick(self.clerk, iter(disputed_cases(self.ws, self.project_id)))
            return key and self._dispute(key)
        key = self.queue_state.pick(self.clerk, self.queue_state.open_to(self.clerk))
        if key and not key.audit_id and (known := self._known_case()):
            return self._new_lease(known.but(reason=""), Purpose.KNOWN)
        case = key and self.queue_state.case(key)
        return self._new_lease(self._with_partners(case), Purpose.REVIEW) if case else None

    def lease_after_undo(self, earlier: Judgement) -> Lease:
        if self.desk == "disputes" and earlier.key in disputed_cases(self.ws, self.project_id):
            return self._dispute(earlier.key)
        return self._new_lease(self._case_of([earlier]), earlier.purpose, undone=True)

    def lease_to_change(self, earlier: Judgement) -> Lease:
        opening = Opening(questioned=earlier.shown, partners=earlier.chosen)
        said = {"replaces": earlier.id, "chosen": earlier.chosen, "note": earlier.note}
        return self._new_lease(self._case_of([earlier]), earlier.purpose, opening, **said)

    def left(self) -> int:
        """The cases that this user could still be given, the one in hand included."""
        if self.desk == "disputes":
            return len(disputed_cases(self.ws, self.project_id))
        return sum(self.clerk not in entry.barred for entry in self.queue_state.open)

    def lock_on(self, judgement: Judgement) -> str:
        """Why the user can no longer change this answer, or "" while they can."""
        if judgement.audit_id and not self.queue_state.entries[judgement.key].wanted:
            return "Its audit is closed."
        entry = self.queue_state.entries.get(judgement.key)
        others = judgements_on(self.ws, self.project_id, judgement.key)
        ruled = any(one.purpose != Purpose.REVIEW for one in others) or (entry and entry.imported)
        return "A manager or an analyst has decided this case." if ruled and judgement.purpose == Purpose.REVIEW else ""

    def _new_lease(self, case: Case, purpose: str, opening: Opening | None = None, **earlier: Any) -> Lease:
        lease = Lease(id=new_id(), case=case, purpose=Purpose(purpose), shown_at=datetime.now(UTC), **earlier)
        return in_groups(self.ws, self.run, lease, opening)

    def _dispute(self, key: CaseKey) -> Lease:
        if key.audit_id:
            case = self._case_of(judgements_on(self.ws, self.project_id, key))
        else:
            case = disputed_case(self.ws, self.run, key, self.queue_state.case(key))
        opening = opening_of(self.ws, self.run, case)
        return self._new_lease(case, Purpose.SETTLEMENT, opening, agreed=sorted(opening.partners))

    def _with_partners(self, case: Case) -> Case:
        """The partners that earlier answers gave must be on the card, or the new answer could not reject them.

        A reopened case has them first. In a second review, which is blind, they come last like any weak candidate.
        """
        if case.reason:
            given = set(weighed_answers(self.ws, self.project_id).labels.only([case.a_id]).matches["b_id"])
        elif not case.audit_id and self.queue_state.entries[case.key].answers:
            given = {b_id for one in judgements_on(self.ws, self.project_id, case.key) for b_id in one.chosen}
        else:
            return case
        b = get_version(self.ws, self.project_id, case.b_version)
        rows = rows_of(self.ws, b, sorted(given - {one.id for one in case.candidates}))
        lacking = tuple(Candidate(id=b_id, row=row) for b_id, row in rows.items())
        return case.but(candidates=lacking + case.candidates if case.reason else case.candidates + lacking)

    def _case_of(self, judgements: list[Judgement]) -> Case:
        return answered_case(self.ws, judgements, self.queue_state.case(judgements[-1].key))

    def _is_up_to_date(self, lease: Lease) -> bool:
        """Whether the dispute is still open, and its card still holds all that it is about."""
        case = lease.case
        if case.key not in disputed_cases(self.ws, self.project_id):
            return False
        now = case if case.audit_id else disputed_case(self.ws, self.run, case.key, None)
        lacking = {one.id for one in now.candidates} - {one.id for one in case.candidates}
        return (now.a_version, now.b_version) == (case.a_version, case.b_version) and not lacking

    def _known_case(self) -> Case | None:
        """Now and then, a case with a known answer that this clerk has not seen. A lone user gets none."""
        share = self.queue_state.policy.known_share
        if not (self.queue_state.known and random.random() < share and has_accounts(self.ws)):
            return None
        seen = cases_seen_by(self.ws, self.project_id, self.clerk)
        unseen: list[CaseKey] = [entry.key for entry in self.queue_state.known if entry.key.a_id not in seen]
        key = self.queue_state.pick(self.clerk, iter(random.sample(unseen, len(unseen))))
        return key and self.queue_state.case(key)


@contextmanager
def seated(actor: Actor, project_id: str, desk: Desk) -> Iterator[Seat]:
    """Whatever shows a user records goes through here."""
    if desk == "disputes":
        actor.require(Role.MANAGER)
    with queue_state_of(actor.ws, project_id) as queue_state:
        if desk != "disputes" and actor.name in queue_state.set_aside:
            raise Forbidden("A manager has set your answers in this project aside. Ask them before you go on.")
        yield Seat(actor.ws, project_id, actor.name, desk, queue_state)
