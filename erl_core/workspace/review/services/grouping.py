"""Cards of one file, on which each cluster is one group, as the run and the answers so far have made it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from erl_core.linkage.deciding.claims import weigh
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.versions import get_version, rows_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.groups import regroup
from erl_core.workspace.review.store.decisions import clusters_around
from erl_core.workspace.review.store.labels import claims_on
from erl_core.workspace.review.store.rows import MOST_CANDIDATES, Candidate, Case, Lease, Purpose

OWN, OTHER = MOST_CANDIDATES - 2, 4
"""The most records shown of the record's own cluster, each of which has a key, and of any other."""


@dataclass(frozen=True)
class Opening:
    """How a card starts, where an earlier answer or a dispute has a say."""

    questioned: Collection[str]
    """The records that were spoken of. All others stay as they stand."""
    partners: Collection[str]
    """Those that start in the record's group."""
    loose: Collection[str] = ()
    """These are grouped by labels alone: a dispute is about whether they belong together."""


def in_groups(ws: Workspace, run: StoredRun, lease: Lease, opening: Opening | None = None) -> Lease:
    """The lease with its candidates in groups, and their cluster mates beside them."""
    case = lease.case
    if not case.is_grouped(run.task):
        return lease
    asked = [one.id for one in case.candidates]
    group = _groups(ws, run, lease, [case.a_id, *asked], opening.loose if opening else ())
    if opening:
        group |= dict.fromkeys(_own_group(case.a_id, set(asked), group, opening), -1)
    # In a dispute or an earlier answer, every record that was spoken of must be seen.
    candidates = _laid_out(ws, run.project_id, case, case.candidates, group, 0, show_all=bool(opening))
    return lease.but(case=case.but(candidates=candidates))


def group_of_found(ws: Workspace, run: StoredRun, lease: Lease, found: Candidate) -> list[Candidate]:
    """A record from the search, with those of its cluster that the card lacks."""
    case = lease.case
    taken = {case.a_id, *(record for one in case.candidates for record in (one.id, *one.hidden))}
    group = _groups(ws, run, lease, [found.id])
    group = {record: number for record, number in group.items() if record not in taken or record == found.id}
    first = max((one.group or 0 for one in case.candidates), default=0)
    return _laid_out(ws, run.project_id, case, [found], group | {case.a_id: -1}, first, show_all=False)


def _own_group(a_id: str, asked: set[str], group: dict[str, int], opening: Opening) -> set[str]:
    """Records for which no card had room go with those of their cluster that were shown."""
    mates = {record for record in asked if group[record] == group[a_id]}
    own = {*opening.partners, *mates.difference(opening.questioned)}
    homes = {group[record] for record in own} | ({group[a_id]} if own or not mates else set())
    return {a_id, *own, *(record for record, number in group.items() if number in homes and record not in asked)}


def _groups(
    ws: Workspace, run: StoredRun, lease: Lease, ids: Sequence[str], loose: Collection[str] = ()
) -> dict[str, int]:
    clusters = clusters_around(run, ids)
    claims = claims_on(ws, run, [*ids, *clusters])
    labels = weigh(claims[_may_show(claims, lease)], one_file=True, one_to_one=False).labels
    clusters |= clusters_around(run, [*labels.matches["a_id"], *labels.matches["b_id"]])
    return regroup({record: record for record in ids} | clusters | {record: record for record in loose}, labels)


def _may_show(claims: pd.DataFrame, lease: Lease) -> pd.Series:
    """A second review is blind to the first, and a known case to all. A reopened case shows what was said of it."""
    if lease.purpose is Purpose.REVIEW:
        earlier = (claims["a_version"] != lease.case.a_version) & bool(lease.case.reason)
        return (claims["case_id"] != lease.case.a_id) | (claims["answer"] == lease.replaces) | earlier
    return pd.Series(lease.purpose is Purpose.SETTLEMENT, claims.index)


def _laid_out(
    ws: Workspace,
    project_id: str,
    case: Case,
    asked: Sequence[Candidate],
    group: dict[str, int],
    first: int,
    *,
    show_all: bool,
) -> list[Candidate]:
    """The record's own group, then the others in the order asked, numbered on from `first`."""
    known, home = {one.id: one for one in asked}, group[case.a_id]
    members: dict[int, list[str]] = defaultdict(list, {number: [] for number in (home, *(group[one] for one in known))})
    for record in dict.fromkeys([*known, *sorted(group)]):
        if record != case.a_id and group[record] in members:
            members[group[record]].append(record)
    mates = [record for records in members.values() for record in records if record not in known]
    rows = rows_of(ws, get_version(ws, project_id, case.b_version), mates) if mates else {}
    lines = []
    for place, records in enumerate(members.values()):
        present = [known.get(one) or Candidate(id=one, row=rows[one]) for one in records if one in known or one in rows]
        room = max(OTHER if place else OWN, len(known.keys() & records) if show_all else 0)
        shown = [one.but(group=place and first + place, hidden=()) for one in present[:room]]
        lines += [*shown[:-1], *(last.but(hidden=[one.id for one in present[room:]]) for last in shown[-1:])]
    return lines
