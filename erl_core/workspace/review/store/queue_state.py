"""The live state of a project's queue: what each case still needs, and who holds which.

Even a small query costs milliseconds, and twenty clerks ask ten times a second. So this is kept in memory. The writes
of the answering loop go through it to the database. Any other write but those of `_UNRELATED` makes the workspace
forget it, and it is read anew.
"""

import bisect
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

import pandas as pd

from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.audit_cases import asked_twice
from erl_core.workspace.review.store.judgements import clerks_set_aside
from erl_core.workspace.review.store.queue import QueueStatus, get_policy
from erl_core.workspace.review.store.rows import Case, CaseKey, Desk, Judgement, Lease, Purpose

Need = Literal["first", "second", "known", "nothing"]
"""An answer, a blind second answer, or none. A case whose answer is known can be asked to check a clerk."""
_UNRELATED = frozenset(
    {"jobs.add", "jobs.end", "runs.add", "projects.set_run", "projects.set_settings", "queue.mark_built"}
)
"""What linking the same files again writes. The state outlasts it, so that clerks do not wait for it to be read."""


class GivenAnswer(NamedTuple):
    clerk: str
    purpose: str
    verdict: str


@dataclass(slots=True, eq=False)
class Entry:
    key: CaseKey
    place: int
    wanted: bool
    imported: str
    """How far imported labels settle the case: "complete", "decisive" or not at all."""
    answers: dict[str, GivenAnswer] = field(default_factory=dict)
    needs: Need = "nothing"
    barred: frozenset[str] = frozenset()
    """The clerks who are not given it."""


class QueueState:
    """Use it inside `queue_state_of`, which holds the write lock."""

    def __init__(self, ws: Workspace, project_id: str) -> None:
        self._ws, self._project = ws, {"project_id": project_id}
        self.policy = get_policy(ws, project_id)
        self.set_aside = clerks_set_aside(ws, project_id)
        self._clerks = {row["name"] for row in ws.rows("queue.clerks", **self._project)} - self.set_aside
        self._skips: defaultdict[str, list[CaseKey]] = defaultdict(list)
        for row in ws.rows("queue.skips", **self._project):
            self._skips[row.pop("clerk")].append(CaseKey(**row))
        self._notes = {
            (row["clerk"], CaseKey(row["audit_id"], row["look"], row["a_id"])): row["note"]
            for row in ws.rows("queue.notes", **self._project)
        }
        self.entries: dict[CaseKey, Entry] = {}
        self.open: list[Entry] = []
        """The cases that need an answer, in the order to ask."""
        self._latest: dict[str, CaseKey] = {}
        """The case that each user answered last."""
        self._twice = asked_twice(ws, project_id)
        self._read_cases()

    def replace_cases(self, run: StoredRun, status: QueueStatus, cards: pd.DataFrame) -> None:
        """Make these the queue, apart from its audits. See `queue.with_cards`."""
        self._ws.run("queue.mark_built", **self._project, run_id=run.id, depth=status.depth, made_from=status.made_from)
        self._ws.run_and_remember("queue.clear", **self._project)
        self._ws.run_and_remember("queue.add", **run.on_files, audit_id="", cards=cards)
        self._ws.run_and_remember("leases.withdraw_outdated", **run.on_files)
        self._read_cases()

    def record(self, judgement: Judgement) -> None:
        query = "judgements.add_to_audit" if judgement.audit_id else "judgements.add"
        # Rulings are rare and reach further than one case, so the state is simply read again after one.
        write = self._ws.run if judgement.purpose == Purpose.SETTLEMENT else self._ws.run_and_remember
        row = judgement.model_dump(mode="json", exclude={"created_at"})
        write(query, answer=row, **self._project, **judgement.key._asdict())
        self._latest[judgement.clerk] = judgement.key
        if judgement.audit_id:
            self._read_second_answers()
        self.set_note(judgement.clerk, judgement.key, "")
        if (entry := self.entries.get(judgement.key)) and judgement.purpose != Purpose.KNOWN:
            entry.answers.pop(judgement.replaces or "", None)
            if judgement.verdict != "undone":
                entry.answers[judgement.id] = GivenAnswer(judgement.clerk, judgement.purpose, judgement.verdict)
            self._update_record(judgement.a_id)

    def case(self, key: CaseKey) -> Case | None:
        """A queued case with its candidates."""
        row = self._ws.one("queue.case", **self._project, **key._asdict())
        return Case(**row | {"candidates": json.loads(row["candidates"])}) if row else None

    def pick(self, clerk: str, keys: Iterator[CaseKey]) -> CaseKey | None:
        """The first of these cases that nobody else holds. One that this clerk skipped comes after all others."""
        held, skipped, passed = self.held_by_others(clerk), set(self._skips[clerk]), set()
        for key in keys:
            if key not in held:
                if key not in skipped:
                    return key
                passed.add(key)
        return next((key for key in self._skips[clerk] if key in passed), None)

    def open_to(self, clerk: str) -> Iterator[CaseKey]:
        """A lone user's own audit cases come again after the rest of the audit, and the one just answered last."""
        again: list[CaseKey] = []
        for entry in self.open:
            if again and not entry.key.audit_id:
                yield from (key for key in again if key != self._latest.get(clerk))
                again = [key for key in again if key == self._latest.get(clerk)]
            if clerk in entry.barred:
                continue
            if any(answer.clerk == clerk for answer in entry.answers.values()):
                again.append(entry.key)
            else:
                yield entry.key
        yield from sorted(again, key=lambda key: key == self._latest.get(clerk))

    def unanswered(self) -> list[CaseKey]:
        return [entry.key for entry in self.open if entry.needs == "first"]

    def skip(self, clerk: str, key: CaseKey) -> None:
        self._ws.run_and_remember("queue.skip", **self._project, clerk=clerk, **key._asdict())
        self._skips[clerk] = [other for other in self._skips[clerk] if other != key] + [key]

    def note(self, clerk: str, key: CaseKey) -> str:
        """What the user wrote on this case and has not saved with an answer."""
        return self._notes.get((clerk, key), "")

    def set_note(self, clerk: str, key: CaseKey, note: str) -> None:
        if note != self.note(clerk, key):
            self._ws.run_and_remember("queue.set_note", **self._project, clerk=clerk, **key._asdict(), note=note)
            self._notes[clerk, key] = note

    def lease(self, clerk: str, desk: Desk) -> Lease | None:
        """Even one that has run out: a late answer is still worth having."""
        return self._leases.get((clerk, desk), (None,))[0]

    def has_lost(self, clerk: str, desk: Desk) -> bool:
        """Whether the user's lease has run out and its case has gone to somebody else."""
        lease, expires_at = self._leases[clerk, desk]
        return expires_at <= datetime.now(UTC) and lease.case.key in self.held_by_others(clerk)

    def held_by_others(self, clerk: str) -> set[CaseKey]:
        now = datetime.now(UTC)
        return {lease.case.key for (who, _), (lease, end) in self._leases.items() if who != clerk and end > now}

    def hold(self, clerk: str, desk: Desk, lease: Lease) -> None:
        """Give the user this lease in place of any that they hold."""
        self.release(clerk, desk)
        expires_at = datetime.now(UTC) + timedelta(minutes=self.policy.lease_minutes)
        row = {"clerk": clerk, "desk": desk, "lease": lease.model_dump_json(), "expires_at": expires_at}
        self._ws.run_and_remember("leases.add", **self._project, **lease.case.key._asdict(), **row)
        self._leases[clerk, desk] = lease, expires_at

    def release(self, clerk: str, desk: Desk) -> None:
        if self._leases.pop((clerk, desk), None):
            self._ws.run_and_remember("leases.release", **self._project, clerk=clerk, desk=desk)

    def _read_cases(self) -> None:
        """An entry that stands as it did is kept. After a new run, nearly all do."""
        self._leases = {
            (row["clerk"], row["desk"]): (Lease.model_validate_json(row["lease"]), row["expires_at"])
            for row in self._ws.rows("leases.all", **self._project)
        }
        before, self.entries, new = self.entries, {}, {}
        self._of_record: defaultdict[str, list[Entry]] = defaultdict(list)
        for place, row in enumerate(self._ws.rows("queue.entries", **self._project)):
            key, state = CaseKey(row["audit_id"], row["look"], row["a_id"]), (row["wanted"], row["imported"])
            entry = before.pop(key, None)
            if entry is None or (entry.wanted, entry.imported) != state:
                entry = new[key] = Entry(key, place, *state)
            entry.place, self.entries[key] = place, entry
            self._of_record[key.a_id].append(entry)
        for row in self._ws.rows("queue.answers", **self._project):
            if entry := new.get(CaseKey(row["audit_id"], row["look"], row["a_id"])):
                entry.answers[row["id"]] = GivenAnswer(row["clerk"], row["purpose"], row["verdict"])
        self.open = [entry for entry in self.entries.values() if entry.needs in ("first", "second")]
        for key in (*new, *before):
            self._update_record(key.a_id)
        self.known = [entry for entry in self.entries.values() if entry.needs == "known"]

    def _read_second_answers(self) -> None:
        before, self._twice = self._twice, asked_twice(self._ws, self._project["project_id"])
        for key in before ^ self._twice:
            self._update_record(key.a_id)

    def _update_record(self, a_id: str) -> None:
        for entry in self._of_record[a_id]:
            self._update(entry)

    def _update(self, entry: Entry) -> None:
        was_open, entry.needs = entry.needs in ("first", "second"), self._needs(entry)
        if entry.needs not in ("first", "second"):
            if was_open:
                self.open.remove(entry)
            return
        if not was_open:
            bisect.insort(self.open, entry, key=lambda one: one.place)
        # Whoever saw a record in an audit leaves its review to a colleague, where there is one, and the reverse.
        across = [one for one in self._of_record[entry.key.a_id] if bool(one.key.audit_id) != bool(entry.key.audit_id)]
        answered = frozenset(answer.clerk for answer in entry.answers.values())
        saw = answered | {answer.clerk for one in across for answer in one.answers.values()}
        entry.barred = saw if self._clerks - saw else answered
        if entry.key.audit_id and not self._clerks - answered:  # With no other clerk, the same user answers again.
            entry.barred = frozenset()

    def _needs(self, entry: Entry) -> Need:
        answers, ordinary = list(entry.answers.values()), not entry.key.audit_id
        if ordinary and (entry.imported == "complete" or any(one.purpose == Purpose.SETTLEMENT for one in answers)):
            return "known"
        if entry.imported or not entry.wanted:
            return "nothing"
        if not answers:
            return "first"
        once = [answer[1:] for answer in answers] == [(Purpose.REVIEW, "answered")]
        twice = is_drawn(entry.key.a_id, self.policy.second_share) if ordinary else entry.key in self._twice
        return "second" if once and twice else "nothing"


@contextmanager
def queue_state_of(ws: Workspace, project_id: str) -> Iterator[QueueState]:
    """The project's queue state, in a transaction."""
    with ws.transaction():
        yield ws.remembered(("queue_state", project_id), lambda: QueueState(ws, project_id), despite=_UNRELATED)


def is_drawn(a_id: str, share: float) -> bool:
    """Whether a case gets a second review. A hash decides, so neither the clerk nor the answer has a say."""
    return int.from_bytes(hashlib.blake2b(a_id.encode(), digest_size=4).digest()) < share * 2**32
