"""Which case a user is given next: from the queue at the review desk, from the disputes at the manager's."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from erl_core.domain.errors import Forbidden
from erl_core.domain.review import Candidate, Case, CaseKey, Desk, Judgement, Lease, Purpose
from erl_core.services.access import Actor, Role, has_accounts
from erl_core.store.board import Board, board_of
from erl_core.store.judgements import cases_seen_by, disputed_cases, judgements_on
from erl_core.store.versions import get_version, rows_of
from erl_core.store.workspace import Workspace, new_id


@dataclass(frozen=True)
class Seat:
    """One user at one desk of one project, for the length of a transaction."""

    ws: Workspace
    project_id: str
    clerk: str
    desk: Desk
    board: Board

    @property
    def lease(self) -> Lease | None:
        return self.board.lease(self.clerk, self.desk)

    def hold(self, lease: Lease) -> None:
        self.board.hold(self.clerk, self.desk, lease)

    def release(self) -> None:
        self.board.release(self.clerk, self.desk)

    def kept_lease(self) -> Lease | None:
        """The case that the user already holds, unless it no longer needs them."""
        lease = self.lease
        if lease is None or lease.replaces:
            return lease
        if self.board.has_lost(self.clerk, self.desk):
            return None
        if self.desk == "disputes":
            return lease if lease.case.key in disputed_cases(self.ws, self.project_id) else None
        entry = self.board.entries.get(lease.case.key)
        needed = ("known",) if lease.purpose is Purpose.KNOWN else ("first", "second")
        # A case that a new run dropped from the queue stays until it is answered or skipped.
        return lease if lease.undone or entry is None or entry.needs in needed else None

    def next_lease(self) -> Lease | None:
        if self.desk == "disputes":
            key = self.board.pick(self.clerk, iter(disputed_cases(self.ws, self.project_id)))
            return key and new_lease(self.case_of(judgements_on(self.ws, self.project_id, key)), Purpose.SETTLEMENT)
        key = self.board.pick(self.clerk, self.board.open_to(self.clerk))
        if key and not key.audit_id and (known := self._known_case()):
            return new_lease(known.but(reason=""), Purpose.KNOWN)
        case = key and self.board.case(key)
        return new_lease(case, Purpose.REVIEW) if case else None

    def left(self) -> int:
        """The cases that this user could still be given, the one in hand included."""
        if self.desk == "disputes":
            return len(disputed_cases(self.ws, self.project_id))
        return sum(self.clerk not in entry.barred for entry in self.board.open)

    def case_of(self, judgements: list[Judgement]) -> Case:
        """A case as it was answered, with every record that was shown."""
        last = judgements[-1]
        a, b = (get_version(self.ws, self.project_id, version) for version in (last.a_version, last.b_version))
        queued = self.board.case(last.key)
        scored = {one.id: one for one in queued.candidates} if queued and queued.b_version == b.id else {}
        shown = [b_id for one in judgements if one.b_version == b.id for b_id in one.shown]
        rows = rows_of(self.ws, b, [b_id for one in judgements for b_id in one.chosen if b_id not in shown] + shown)
        return Case(
            **last.key._asdict(),
            origin=last.origin,
            a_version=a.id,
            b_version=b.id,
            a_row=rows_of(self.ws, a, [last.a_id])[last.a_id],
            candidates=tuple(scored.get(b_id) or Candidate(id=b_id, row=row) for b_id, row in rows.items()),
        )

    def lock_on(self, judgement: Judgement) -> str:
        """Why the user can no longer change this answer, or "" while they can."""
        if judgement.audit_id and not self.board.entries[judgement.key].wanted:
            return "Its audit is closed."
        entry, others = self.board.entries.get(judgement.key), judgements_on(self.ws, self.project_id, judgement.key)
        ruled = any(one.purpose != Purpose.REVIEW for one in others) or (entry and entry.imported)
        return "A manager or an analyst has decided this case." if ruled and judgement.purpose == Purpose.REVIEW else ""

    def _known_case(self) -> Case | None:
        """Now and then, a case with a known answer that this clerk has not seen. A lone user gets none."""
        if not (self.board.known and random.random() < self.board.policy.known_share and has_accounts(self.ws)):
            return None
        seen = cases_seen_by(self.ws, self.project_id, self.clerk)
        unseen: list[CaseKey] = [entry.key for entry in self.board.known if entry.key.a_id not in seen]
        key = self.board.pick(self.clerk, iter(random.sample(unseen, len(unseen))))
        return key and self.board.case(key)


@contextmanager
def seated(actor: Actor, project_id: str, desk: Desk) -> Iterator[Seat]:
    purposes_at(actor, desk)
    with board_of(actor.ws, project_id) as board:
        if desk == "review" and actor.name in board.set_aside:
            raise Forbidden("A manager has set your answers in this project aside. Ask them before you go on.")
        yield Seat(actor.ws, project_id, actor.name, desk, board)


def purposes_at(actor: Actor, desk: Desk) -> tuple[Purpose, ...]:
    """Those of the judgements made at a desk. Only a manager may sit at the disputes desk."""
    if desk == "review":
        return Purpose.REVIEW, Purpose.KNOWN
    actor.require(Role.MANAGER)
    return (Purpose.SETTLEMENT,)


def new_lease(case: Case, purpose: str, **earlier: Any) -> Lease:
    return Lease(id=new_id(), case=case, purpose=Purpose(purpose), shown_at=datetime.now(UTC), **earlier)
