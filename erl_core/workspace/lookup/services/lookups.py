"""Records looked up in the run in force, under the project's labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from erl_core.domain.errors import Forbidden, InputError
from erl_core.domain.lookup import (
    LONGEST_VALUE,
    MOST_RECORDS,
    Candidate,
    Cells,
    Found,
    KnownPartners,
    LookupVerdict,
    as_cells,
    lone_read,
)
from erl_core.domain.sources import key_of
from erl_core.domain.tasks import UNIFY
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.tokens import matchable_columns
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.jobs.lookup_server import LookupServer
from erl_core.workspace.lookup.services.additions import Added, hand_over
from erl_core.workspace.lookup.services.indexes import InForce, in_force, require_index
from erl_core.workspace.lookup.services.labelled import said_of
from erl_core.workspace.lookup.services.probing import barred, check_allowed
from erl_core.workspace.lookup.services.tokens import Caller
from erl_core.workspace.lookup.store.lookups import has_answers
from erl_core.workspace.results.store.entities import note_changes
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.runs.jobs.withholding import withheld

LOOKUP_SERVER = LookupServer()


@dataclass(frozen=True)
class Answer:
    verdict: LookupVerdict
    candidates: list[Candidate]
    added: Added | None = None


@dataclass(frozen=True)
class Answers:
    """`run` is the number of the run that answered. There is a result for each record, in their order."""

    run: int
    results: list[Answer]


@allow(Role.ANALYST)
def lookup_columns(actor: Actor, project_id: str, matchable: Sequence[str] | None = None) -> list[str]:
    """Those of a record that count, for a caller who may match on these columns of B or on all."""
    return counting_columns(in_force(actor.ws, project_id, None if matchable is None else tuple(matchable)))


def counting_columns(now: InForce) -> list[str]:
    """The compared ones, and those that rules test."""
    closed = barred(now)
    return [one for one in dict.fromkeys([*now.compared, *now.run.settings.tested_columns("a")]) if one not in closed]


@allow(Role.ANALYST)
def try_lookup(actor: Actor, project_id: str, record: Cells, n: int = 5) -> Found:
    """With all the columns."""
    log_access(actor.ws, project_id, actor.name, "looked up", "records")
    return _find(actor.ws, in_force(actor.ws, project_id), [record], n)[0]


def look_up(caller: Caller, given: Sequence[Mapping[str, Any]], n: int, *, add: bool = False) -> Answers:
    """With `add`, the records whose verdict is "review" go to the clerks."""
    now = caller.in_force()
    if add:
        _check_may_add(caller, now)
    check_size(len(given))
    caller.spend(len(given))
    records = [as_cells(record, lone_read(now.run.settings).decimal) for record in given]
    found = _find(caller.ws, now, records, n)
    added = hand_over(caller, now, records, found) if add else [None] * len(records)
    return Answers(now.run.number, [_answer(caller, now, *both) for both in zip(found, added, strict=True)])


def look_up_each(caller: Caller, records: Sequence[Cells], n: int) -> list[Answer | InputError]:
    """A record that cannot be looked up gets its error, and the others their answers."""
    now = caller.in_force()
    caller.spend(len(records))

    def answers(some: Sequence[Cells]) -> list[Answer | InputError]:
        try:
            return [_answer(caller, now, one) for one in _find(caller.ws, now, some, n)]
        except InputError as error:
            half = len(some) // 2
            return answers(some[:half]) + answers(some[half:]) if half else [error]

    return answers(records) if records else []


def check_size(records: int) -> None:
    if records > MOST_RECORDS:
        raise InputError(f"A request takes at most {MOST_RECORDS} records. Send them in several.")


def warm_up(ws: Workspace, project_id: str) -> None:
    for matchable in matchable_columns(ws, project_id)[::-1]:
        now = in_force(ws, project_id, matchable)
        require_index(ws, now, None)
        LOOKUP_SERVER.find(now.index, now.run.folder, [], 1, [])


def _check_may_add(caller: Caller, now: InForce) -> None:
    if not caller.token.may_add:
        raise Forbidden("This token may not add records. Ask a manager for one that may.")
    # The record would be linked on every column, and the next lookup would show its entity.
    if now.run.task.clusters and (closed := withheld(now.run.settings, True, now.matchable)):
        raise Forbidden(
            f"To add records here, a token must match on every compared column. Ask a manager for: {', '.join(closed)}."
        )


def _answer(caller: Caller, now: InForce, found: Found, added: Added | None = None) -> Answer:
    return Answer(found.verdict, _limited(now, found.candidates, caller.token.columns), added)


def _find(ws: Workspace, now: InForce, records: Sequence[Cells], n: int) -> list[Found]:
    accepted = now.accepted
    for name, value in (cell for record in records for cell in record.items()):
        if name not in accepted:
            raise InputError(f"There is no column “{name[:100]}”. The compared ones are: {', '.join(now.compared)}.")
        if len(value) > LONGEST_VALUE:
            raise InputError(f"The value of “{name}” has over {LONGEST_VALUE:,} characters. Shorten it.")
    check_allowed(now, records)
    require_index(ws, now)
    run = now.run
    found = LOOKUP_SERVER.find(now.index, run.folder, records, n, [KnownPartners()] * len(records))
    if run.task is UNIFY:  # The ids that are given out here must lead on, once they are retired.
        ws.remembered(("entities noted", run.project_id), lambda: note_changes(ws, run.project_id))
    said = said_of(ws, run, [_own_ids(now, record, one) for record, one in zip(records, found, strict=True)])
    if said:
        again = LOOKUP_SERVER.find(now.index, run.folder, [records[place] for place in said], n, list(said.values()))
        for place, one in zip(said, again, strict=True):
            found[place] = one
    return _in_final_clusters(ws, now, found) if run.task.clusters and has_answers(ws, run.project_id) else found


def _own_ids(now: InForce, record: Cells, found: Found) -> tuple[str, ...]:
    """A record that file A holds has that record's labels. Among its copies, its id chooses."""
    given = [record.get(name, "").strip() for name in now.a.layout.id_columns]
    own = key_of(*given) if len(given) == 2 else "|".join(given)
    return (own,) if own in found.known_as else found.known_as


def _in_final_clusters(ws: Workspace, now: InForce, found: list[Found]) -> list[Found]:
    def read() -> dict[str, str]:
        overlay = final_of(ws, now.run).overlay
        return dict(zip(overlay["a_id"].tolist(), overlay["cluster_id"].tolist(), strict=True))

    moved = ws.remembered(("clusters", now.run.id), read)
    return [
        replace(one, candidates=[replace(c, entity_id=moved.get(c.b_id, c.entity_id)) for c in one.candidates])
        for one in found
    ]


def _limited(now: InForce, candidates: list[Candidate], columns: Collection[str]) -> list[Candidate]:
    """A reason tells of a column's value too. One that is no field's, such as the whole record's, tells of all."""
    told = {pair.name: pair.a + pair.b if now.run.task is UNIFY else pair.b for pair in now.run.settings.fields}
    visible = {name for name, of in told.items() if {*of} <= {*columns}}
    sees_all = visible == told.keys()
    return [
        replace(
            candidate,
            record={name: value for name, value in candidate.record.items() if name in columns},
            reasons=[reason for reason in candidate.reasons if sees_all or reason.field in visible],
        )
        for candidate in candidates
    ]
