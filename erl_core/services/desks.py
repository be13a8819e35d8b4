"""Which case a user is given next: from the queue at the review desk, from the disputes at the manager's."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from erl_core.domain.review import Candidate, Case, Desk, Judgement, Lease, Purpose
from erl_core.services.access import Actor, Role, has_accounts
from erl_core.store.judgements import judgements_on
from erl_core.store.leases import get_lease
from erl_core.store.queue import as_case, get_policy
from erl_core.store.versions import get_version, rows_of
from erl_core.store.workspace import Workspace, new_id


@dataclass(frozen=True)
class Seat:
    """One user at one desk of one project."""

    actor: Actor
    project_id: str
    desk: Desk

    def __post_init__(self) -> None:
        if self.desk != "review":
            self.actor.require(Role.MANAGER)

    @property
    def ws(self) -> Workspace:
        return self.actor.ws

    @property
    def key(self) -> tuple[Workspace, str, str, Desk]:
        return self.ws, self.project_id, self.actor.name, self.desk

    @property
    def purposes(self) -> tuple[Purpose, ...]:
        return (Purpose.REVIEW, Purpose.KNOWN) if self.desk == "review" else (Purpose.SETTLEMENT,)

    def kept_lease(self) -> Lease | None:
        """The case that the user already holds, unless it no longer needs them."""
        lease, lost = get_lease(*self.key)
        if lease is None or lease.replaces or (lease.undone and not lost):
            return lease
        if lost:
            return None
        if self.desk == "disputes":
            return lease if self._ask("queue.is_disputed", **lease.case.key) else None
        queued = self._queued(lease.case.key)
        needed = ("known",) if lease.purpose is Purpose.KNOWN else ("first", "second")
        # A case that a new run dropped from the queue stays until it is answered or skipped.
        return lease if queued is None or queued["needs"] in needed else None

    def next_lease(self) -> Lease | None:
        who = {"project_id": self.project_id, "clerk": self.actor.name}
        if self.desk == "disputes":
            key = self.ws.one("queue.next_dispute", **who)
            return (
                new_lease(self.case_of(judgements_on(self.ws, self.project_id, key)), Purpose.SETTLEMENT)
                if key
                else None
            )
        if not (row := self.ws.one("queue.next", **who)):
            return None
        # A person who works alone has nobody to be checked by.
        checked = random.random() < get_policy(self.ws, self.project_id).known_share and has_accounts(self.ws)
        if checked and not row["audit_id"] and (known := self.ws.one("queue.next_known", **who)):
            return new_lease(as_case(known), Purpose.KNOWN)
        return new_lease(as_case(row), Purpose.REVIEW)

    def left(self) -> int:
        """The cases that this user could still be given, the one in hand included."""
        return self._ask("queue.left_for" if self.desk == "review" else "queue.disputes_left", clerk=self.actor.name)

    def case_of(self, judgements: list[Judgement]) -> Case:
        """A case as it was answered, with every record that was shown."""
        last = judgements[-1]
        a, b = (get_version(self.ws, self.project_id, version) for version in (last.a_version, last.b_version))
        queued = self._queued(last.key)
        known = {one.id: one for one in as_case(queued).candidates} if queued and queued["b_version"] == b.id else {}
        rows = rows_of(self.ws, b, [b_id for judgement in judgements for b_id in judgement.shown])
        return Case(
            **last.key,
            origin=last.origin,
            a_version=a.id,
            b_version=b.id,
            a_row=rows_of(self.ws, a, [last.a_id])[last.a_id],
            candidates=tuple(known.get(b_id) or Candidate(id=b_id, row=row) for b_id, row in rows.items()),
        )

    def lock_on(self, judgement: Judgement) -> str:
        """Why the user can no longer change this answer, or "" while they can."""
        if judgement.audit_id and not (self._queued(judgement.key) or {}).get("wanted"):
            return "Its audit is closed."
        rulings = [one for one in judgements_on(self.ws, self.project_id, judgement.key) if one.purpose != "review"]
        return "A manager or an analyst has decided this case." if rulings and judgement.purpose == "review" else ""

    def _queued(self, key: dict[str, str | int]) -> dict[str, Any] | None:
        return self.ws.one("queue.case", project_id=self.project_id, **key)

    def _ask(self, query: str, **parameters: Any) -> Any:
        return self.ws.value(query, project_id=self.project_id, **parameters)


def new_lease(case: Case, purpose: str, **earlier: Any) -> Lease:
    return Lease(id=new_id(), case=case, purpose=Purpose(purpose), shown_at=datetime.now(UTC), **earlier)
