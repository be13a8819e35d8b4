"""The groups on a card of one file, and what joining and splitting them says."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.stages import Pairs
from erl_core.entities.components import components
from erl_core.workspace.review.store.rows import Candidate, Claim


@dataclass
class _Group:
    records: set[str]
    clusters: set[Hashable]
    barred: set[str]


def regroup(clusters: Mapping[str, Hashable], labels: Labels) -> dict[str, int]:
    """A run's clusters as the labels change them: for these records, and all that are labelled the same, a number."""
    matches = labels.matches
    ids = pd.Index([*clusters, *matches["a_id"], *matches["b_id"]]).unique()
    same = components(len(ids), Pairs.of(matches, ids, ids))
    joined, barred = defaultdict(set), defaultdict(set)
    for record, number in zip(ids, same, strict=True):
        joined[number].add(record)
    for one, other in labels.pairs.loc[~labels.pairs["match"], ["a_id", "b_id"]].itertuples(index=False):
        barred[one].add(other)
        barred[other].add(one)
    groups: list[_Group] = []
    for records in sorted(joined.values(), key=len, reverse=True):
        homes = {clusters[record] for record in records if record in clusters}
        group = next((one for one in groups if one.clusters & homes and not one.barred & records), None)
        if group is None:
            groups.append(group := _Group(set(), set(), set()))
        group.records |= records
        group.clusters |= homes
        group.barred.update(*(barred[record] for record in records))
    return {record: number for number, group in enumerate(groups) for record in group.records}


def further_claims(
    candidates: Sequence[Candidate], chosen: Collection[str], apart: Collection[str], *, ruling: bool
) -> list[Claim]:
    """What the outcome of a card says beyond "the chosen are the same as the record, and the others are not".

    Of a group that is split, the records that are not chosen stay together, except those set `apart`. Of a group that
    is left alone nothing is said. A `ruling` spells out every pair, since it overrules earlier answers pair by pair.
    """
    groups = defaultdict(list)
    said: dict[tuple[str, str], bool] = {}
    for candidate in candidates:
        groups[candidate.group].append(candidate)
    rejected = [one.id for one in candidates if one.id not in chosen]
    grown = any(one.group != 0 and one.id in chosen for one in candidates)
    for number, members in groups.items():
        left = [one.id for one in members if one.id in rejected]
        split = bool(left) and (number == 0 or len(left) < len(members) or any(one in apart for one in left))
        if split:
            said |= {(x, y): x not in apart and y not in apart for x, y in combinations(left, 2)}
        if split or (grown and not left):
            said |= {(one.id, hidden): True for one in members for hidden in one.hidden}
    if ruling:
        said |= dict.fromkeys(combinations(sorted(chosen), 2), True)
        said |= dict.fromkeys(product(sorted(chosen), rejected), False)
    return [Claim(a_id=x, b_id=y, match=match) for (x, y), match in said.items()]
