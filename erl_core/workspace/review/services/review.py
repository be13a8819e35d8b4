"""What a clerk does: see a case, search, answer, skip, undo and change an answer. A manager settles in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from erl_core.domain.errors import InputError
from erl_core.domain.sources import check_unique
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.additions import added_records
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.versions import get_version, records_at, rows_of
from erl_core.workspace.core.store.workspace import new_id
from erl_core.workspace.review.services.cards import Line, view_between, view_of
from erl_core.workspace.review.services.disputes import Opinion, opinions_on
from erl_core.workspace.review.services.grouping import group_of_found
from erl_core.workspace.review.services.groups import further_claims
from erl_core.workspace.review.services.holders import Holder, Taken, holders
from erl_core.workspace.review.services.queueing import refresh_queue
from erl_core.workspace.review.services.review_queues import Seat, seated
from erl_core.workspace.review.services.searching import PAGE, best_matches
from erl_core.workspace.review.store.judgements import stored_answer
from erl_core.workspace.review.store.rows import NOTE_LENGTH, Candidate, Claim, Desk, Judgement, Lease


class CaseGone(InputError):
    """The card that was acted on is no longer the one that the user holds."""


@dataclass(frozen=True)
class Card:
    lease: Lease
    fields: list[str]
    record: list[str]
    lines: list[Line]
    instructions: str
    left: int
    run: StoredRun
    note: str
    answers: list[Opinion]
    """At the disputes desk, what was said. A clerk never sees another's answer."""
    rivals: dict[str, list[str]]
    """With two files, the values of the other A records that those answers are about."""

    @property
    def a_id(self) -> str:
        return self.lease.case.a_id

    @property
    def shown(self) -> list[str]:
        return [candidate.id for candidate in self.lease.case.candidates]

    @property
    def ticked(self) -> list[str]:
        """What the card starts with, and Enter would save."""
        lease = self.lease
        if lease.case.is_grouped(self.run.task):
            return [one.id for one in lease.case.candidates if one.group == 0]
        return [b_id for b_id in self.shown if b_id in (lease.chosen or lease.agreed)]


@dataclass(frozen=True)
class Earlier:
    judgement: Judgement
    record: list[str]


@allow(Role.CLERK)
def next_card(actor: Actor, project_id: str, desk: Desk = "review") -> Card | None:
    """The case that the user holds, or else the next one for them. None when nothing is left."""
    refresh_queue(actor.ws, project_id, wait=False)
    with seated(actor, project_id, desk) as seat:
        if not (lease := seat.kept_lease() or seat.next_lease()):
            seat.release()
            return None
        view = view_of(actor.ws, project_id, lease.case)
        fields = [column.name for column in view.columns]
        lease = lease.but(fields=fields, scores_shown=view.policy.show_scores and not lease.case.audit_id)
        seat.hold(lease)
        left, note = seat.left(), seat.queue_state.note(actor.name, lease.case.key) or lease.note
    [record] = view.values("a", [lease.case.a_row])
    lines = view.lines(lease.case, lease.case.candidates, scores=lease.scores_shown)
    answers = opinions_on(actor.ws, project_id, lease.case.key) if desk == "disputes" else []
    others = [] if seat.run.task.clusters else [one.about for one in answers if one.about != lease.case.a_id]
    rivals = view.records(actor.ws, others) if others else {}
    return Card(lease, fields, record, lines, view.policy.instructions, left, seat.run, note, answers, rivals)


@allow(Role.CLERK)
def check_seat(actor: Actor, project_id: str, desk: Desk = "review") -> None:
    """Raise if the user may no longer work here, so that an idle card can hide its records. No lease is renewed."""
    with seated(actor, project_id, desk):
        pass


@allow(Role.CLERK)
def answer(
    actor: Actor,
    project_id: str,
    lease_id: str,
    chosen: Sequence[str | int],
    *,
    unsure: bool = False,
    found: Sequence[int] = (),
    apart: Sequence[int] = (),
    take: bool = False,
    note: str = "",
    desk: Desk = "review",
) -> None:
    """Store the answer to a card. Sending it again changes nothing.

    `chosen` names the partners, by id or by row; none means "no match". `found` has the rows that were added to the
    card from a search, and `apart` those that leave their group to stand alone. Where links are one to one, a partner
    that another record has raises Taken, unless the user means to `take` it.
    """
    refresh_queue(actor.ws, project_id, wait=False)
    with seated(actor, project_id, desk) as seat:
        lease = seat.lease
        if lease is None or lease.id != lease_id:
            _accept_repeat(seat, lease_id, chosen, unsure)
            return
        if unsure and desk == "disputes":
            raise InputError("A dispute needs a decision. Choose the partners or “no match”, or skip it.")
        kept = _changeable(seat, lease.replaces).further if lease.replaces else ()
        case = lease.case
        shown = {candidate.row: candidate.id for candidate in case.candidates} | _found(seat, lease, found)
        partners = {shown.get(one, "") if isinstance(one, int) else one for one in chosen}
        if not partners <= set(shown.values()):
            raise InputError("Only a record on the card can be chosen. Search for it to add it.")
        further: list[Claim] = []
        if case.is_grouped(seat.run.task) and not unsure:
            hidden = [mate for one in case.candidates if one.id in partners for mate in one.hidden]
            # A source's promise to have no duplicates does not cover what lookups have added to it.
            added = added_records(seat.ws, project_id, case.a_version)
            check_unique(seat.run.settings, {case.a_id, *partners, *hidden} - added)
            alone = {shown.get(row, "") for row in apart}
            further = further_claims(case.candidates, partners, alone, ruling=desk == "disputes")
            further = _with_earlier(further, kept, partners, hidden)
        elif not (case.audit_id or unsure):
            further = _taking(seat, lease, partners, take) + [one for one in kept if one.b_id in partners]
        judgement = Judgement(
            **case.model_dump(include={"audit_id", "look", "a_id", "origin", "a_version", "b_version"}),
            **lease.model_dump(include={"id", "purpose", "replaces", "fields", "scores_shown"}),
            project_id=project_id,
            clerk=actor.name,
            verdict="unsure" if unsure else "answered",
            shown=tuple(shown.values()),
            chosen=tuple(sorted(partners)),
            further=tuple(further),
            note=note.strip()[:NOTE_LENGTH],
            seconds=max(0, (datetime.now(UTC) - lease.shown_at).total_seconds()),
        )
        seat.queue_state.record(judgement)
        seat.release()


@allow(Role.CLERK)
def keep_note(actor: Actor, project_id: str, lease_id: str, note: str, desk: Desk = "review") -> None:
    """Store what the user has written so far. It is on the card whenever they next see the case."""
    with seated(actor, project_id, desk) as seat:
        if (lease := seat.lease) and lease.id == lease_id:
            seat.queue_state.set_note(actor.name, lease.case.key, note.strip()[:NOTE_LENGTH])


@allow(Role.CLERK)
def skip(actor: Actor, project_id: str, lease_id: str, desk: Desk = "review") -> None:
    """Hand the case back. Others can take it at once; for this user it goes to the end."""
    with seated(actor, project_id, desk) as seat:
        lease = seat.lease
        if lease and lease.id == lease_id:
            seat.release()
            if not lease.replaces:
                seat.queue_state.skip(actor.name, lease.case.key)


@allow(Role.CLERK)
def last_answer(actor: Actor, project_id: str, desk: Desk = "review") -> Judgement | None:
    """What `undo` would take back next."""
    with seated(actor, project_id, desk) as seat:
        return next(iter(seat.answers()), None)


@allow(Role.CLERK)
def undo(actor: Actor, project_id: str, judgement_id: str, desk: Desk = "review") -> None:
    """Take back one of the user's own answers, and put its case in front of them again."""
    with seated(actor, project_id, desk) as seat:
        earlier = _changeable(seat, judgement_id)
        undone = {"id": new_id(), "verdict": "undone", "replaces": earlier.id}
        seat.queue_state.record(
            earlier.but(**undone, shown=(), chosen=(), further=(), fields=(), note="", seconds=None)
        )
        seat.queue_state.set_note(actor.name, earlier.key, earlier.note)
        seat.hold(seat.lease_after_undo(earlier))


@allow(Role.CLERK)
def revisit(actor: Actor, project_id: str, judgement_id: str, desk: Desk = "review") -> None:
    """Put an earlier answer in front of the user. It stands until they give another."""
    with seated(actor, project_id, desk) as seat:
        seat.hold(seat.lease_to_change(_changeable(seat, judgement_id)))


@allow(Role.CLERK)
def my_answers(actor: Actor, project_id: str, page: int = 0, desk: Desk = "review") -> list[Earlier]:
    """A page of the user's own answers, newest first."""
    with seated(actor, project_id, desk) as seat:
        ws, judgements = seat.ws, seat.answers(limit=PAGE, offset=PAGE * max(page, 0))
    records: dict[tuple[str, str], list[str]] = {}
    for versions in {(one.a_version, one.b_version) for one in judgements}:
        view = view_between(ws, project_id, *versions)
        found = view.records(ws, [one.a_id for one in judgements if one.a_version == view.a.id])
        records |= {(view.a.id, a_id): values for a_id, values in found.items()}
    return [Earlier(one, records[one.a_version, one.a_id]) for one in judgements]


@allow(Role.CLERK)
def search(actor: Actor, project_id: str, lease_id: str, text: str, desk: Desk = "review") -> list[Line]:
    """Records of B whose allowed columns hold every word, those most like the record on the card first."""
    with seated(actor, project_id, desk) as seat:
        lease = _in_hand(seat, lease_id)
    if not text.strip():
        return []
    log_access(actor.ws, project_id, actor.name, "searched", "records, from a card")
    view, case = view_of(actor.ws, project_id, lease.case), lease.case
    [record] = view.values("a", [case.a_row])
    own_id = case.a_id if seat.run.task.clusters else None
    best = best_matches(actor.ws, view.b, view.b_columns, view.spellings(text[:200]), record, own_id)
    rows = rows_of(actor.ws, view.b, best)
    return view.lines(case, [Candidate(id=b_id, row=row) for b_id, row in rows.items()])


@allow(Role.CLERK)
def add_group(actor: Actor, project_id: str, lease_id: str, row: int, desk: Desk = "review") -> list[Line]:
    """On a card of groups, add a record from the search with its cluster. Returns all the card's lines."""
    with seated(actor, project_id, desk) as seat:
        lease = _in_hand(seat, lease_id)
        case = lease.case
        if case.is_grouped(seat.run.task) and all(one.row != row for one in case.candidates):
            found = Candidate(id=_found(seat, lease, [row])[row], row=row)
            others = [one.but(hidden=[mate for mate in one.hidden if mate != found.id]) for one in case.candidates]
            case = case.but(candidates=(*others, *group_of_found(actor.ws, seat.run, lease, found)))
            seat.hold(lease.but(case=case))
    return view_of(actor.ws, project_id, case).lines(case, case.candidates, scores=lease.scores_shown)


def _in_hand(seat: Seat, lease_id: str) -> Lease:
    if (lease := seat.lease) is None or lease.id != lease_id:
        raise CaseGone("That case is no longer yours.")
    return lease


def _with_earlier(further: list[Claim], earlier: Sequence[Claim], partners: set[str], hidden: list[str]) -> list[Claim]:
    """A changed answer keeps what it said of the groups that the change leaves alone, and of folded partners."""
    touched = partners | {record for claim in further for record in (claim.a_id, claim.b_id)}
    together = {*partners, *hidden}

    def holds(claim: Claim) -> bool:
        ends = {claim.a_id, claim.b_id}
        return not ends & touched or (claim.match and ends <= together and not ends <= partners)

    return list(dict.fromkeys([*further, *filter(holds, earlier)]))


def _taking(seat: Seat, lease: Lease, partners: set[str], take: bool) -> list[Claim]:
    """A manager who takes a partner overrules whoever gave it away. A clerk who does so opens a dispute."""
    ws, project_id, settling = seat.ws, seat.project_id, seat.desk == "disputes"
    held = holders(ws, seat.run, [(lease.case.a_id, b_id) for b_id in partners])
    if held and not take:
        records = view_of(ws, project_id, lease.case).records(ws, [one.a_id for one in held])
        raise Taken(" ".join(_taken_by(one, records.get(one.a_id, []), settling) for one in held))
    return [Claim(a_id=one.a_id, b_id=one.b_id, match=False) for one in held if one.person and settling]


def _taken_by(holder: Holder, record: list[str], settling: bool) -> str:
    text = " · ".join(filter(None, record))[:200]
    outcome = "a manager decides between the two" if holder.person and not settling else "that record loses it"
    return (
        f"Links are one to one, and this partner is taken: {holder.person or 'the model'} linked it to “{text}”. "
        f"If you go on, {outcome}."
    )


def _accept_repeat(seat: Seat, lease_id: str, chosen: Sequence[str | int], unsure: bool) -> None:
    """A card that is not in hand can only be answered as it already was."""
    stored = stored_answer(seat.ws, seat.project_id, seat.clerk, lease_id)
    if stored is None:
        raise CaseGone("That case was withdrawn or replaced, so the answer was not saved.")
    rows = rows_of(seat.ws, get_version(seat.ws, seat.project_id, stored.b_version), stored.chosen)
    if set(chosen) not in ({*rows}, {*rows.values()}) or unsure != (stored.verdict == "unsure"):
        raise CaseGone("You had already answered that case, perhaps in another tab. The first answer stands.")


def _changeable(seat: Seat, judgement_id: str) -> Judgement:
    found = seat.answers(only=judgement_id)
    if not found:
        raise CaseGone("That answer has already been changed or undone.")
    if lock := seat.lock_on(found[0]):
        raise InputError(f"That answer can no longer be changed. {lock}")
    return found[0]


def _found(seat: Seat, lease: Lease, rows: Sequence[int]) -> dict[int, str]:
    if not rows:
        return {}
    case, rows = lease.case, sorted(set(rows))
    b = get_version(seat.ws, seat.project_id, case.b_version)
    if rows[0] < 0 or rows[-1] >= b.size or (seat.run.task.clusters and case.a_row in rows):
        raise InputError("Only a record that the search found can be added to the card.")
    return dict(zip(rows, records_at(seat.ws, b, rows).index, strict=True))
