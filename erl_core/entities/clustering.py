"""The clusters of one file and the entities of many sources. Identical rows count once, and their order not at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.entities.across_sources import Entities, Sources
from erl_core.entities.agglomeration import Evidence, Groups, Unsampled
from erl_core.entities.components import components

Known = tuple[Pairs, Pairs]
"""Pairs that are the same, and pairs that differ."""
KEY = "distinct_key_"


@dataclass(frozen=True, eq=False)
class Members:
    """What clustering knows of each row. A run keeps it in its cases."""

    size: int
    fingerprint: NDArray[np.uint64] | None = None
    """A hash of the compared values. The runs of erlink 0.2.0 and before have none, nor any sampled pairs."""
    sources: Sources | None = None
    distinct: Rows | None = None
    """Keys from the columns in which records must not differ, as `Groups.keep_apart` takes them."""

    @classmethod
    def of(cls, cases: pd.DataFrame) -> Self:
        fingerprint, keys = cases["fingerprint"].to_numpy() if "fingerprint" in cases else None, cases.filter(like=KEY)
        return cls(len(cases), fingerprint, Sources.of(cases), keys.to_numpy() if len(keys.columns) else None)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        hashed = {} if self.fingerprint is None else {"fingerprint": self.fingerprint}
        keys = {} if self.distinct is None else {f"{KEY}{n}": keys for n, keys in enumerate(self.distinct.T)}
        return hashed | keys | (vars(self.sources) if self.sources else {})

    @property
    def record(self) -> Rows:
        """For each row, its number among the distinct records, in the order of their fingerprints."""
        if self.fingerprint is None:
            return np.arange(self.size)
        record = np.unique_inverse(self.fingerprint).inverse_indices
        if self.distinct is None:
            return record
        return np.unique(np.column_stack([record, self.distinct]), axis=0, return_inverse=True)[1]

    def obeying(self, groups: Groups, rows: Rows, known: Sequence[Known]) -> None:
        """The last of what is known are the rules, which include the distinct columns. Labels come before them."""
        for both in known[:-1]:
            groups.obey(*both)
        if self.distinct is not None:
            groups.keep_apart(self.distinct[rows])
        for both in known[-1:]:
            groups.obey(*both)

    def groups(self, rows: Rows) -> Groups:
        """Each of these rows in a group of its own."""
        if self.sources:
            return Entities(self.sources[rows], has_samples=self.fingerprint is not None)
        return Unsampled(len(rows)) if self.fingerprint is None else Groups(len(rows))


@dataclass(frozen=True, eq=False)
class Clusters:
    first: Rows
    """For each row, the first row of its cluster."""
    weakest_join: Floats
    """For each row, the probability of the least sure join that formed its cluster; NaN for a row alone."""


def cluster(members: Members, evidence: Evidence, threshold: float, known: Sequence[Known] = ()) -> Clusters:
    """The two groups with the highest mean probability between them join, until none reaches the threshold.

    What is `known` comes before any probability, and the first of it before the rest. Nothing beats uniqueness.
    """
    unit, as_copies = _units(members, evidence, threshold, known)
    rows = np.unique(unit, return_index=True)[1]
    known = [(_renumbered(same, unit), _renumbered(different, unit)) for same, different in known]
    group, weakest = _joined(members, rows, between(unit, evidence, threshold, known), threshold, known)
    are_linked = as_copies >= threshold
    np.minimum.at(weakest, group[are_linked], as_copies[are_linked])
    # Rows that are identical only by their blanks join a third record together, but are not joined for their own sake.
    is_apart = (np.bincount(group, minlength=1)[group] == 1) & ~are_linked
    named = np.where(is_apart[unit], -1 - np.arange(members.size), group[unit])
    _, first, inverse = np.unique(named, return_index=True, return_inverse=True)
    return Clusters(first[inverse], np.where(is_apart, np.nan, weakest[group])[unit])


def between(unit: Rows, evidence: Evidence, threshold: float, known: Sequence[Known] = ()) -> Evidence:
    """One pair for all those between two units' rows, in order. Units that no chain of links could join have none."""
    pairs = _renumbered(evidence.pairs, unit)
    group = _reachable(len(unit), pairs[evidence.probability >= threshold], known)
    inside = np.flatnonzero((pairs.a != pairs.b) & (group[pairs.a] == group[pairs.b]))
    keys, probability = pairs[inside].keys, evidence.probability[inside].astype(float)
    order = np.lexsort((probability, keys))  # Even the rounding of a sum must not depend on the order of the rows.
    keys, first, which = np.unique(keys[order], return_index=True, return_inverse=True)
    mean = np.bincount(which, probability[order]) / np.bincount(which)
    return Evidence(Pairs.from_keys(keys), mean, evidence.sampled[inside[order[first]]])


def _units(members: Members, evidence: Evidence, threshold: float, known: Sequence[Known]) -> tuple[Rows, Floats]:
    """For each row, the unit that it makes with its copies; for each unit, the probability that those are the same.

    Copies are one unit, unless labels, rules or a unique source may set them apart. Then only linked ones that may
    join are.
    """
    record = members.record
    copies = evidence[record[evidence.pairs.a] == record[evidence.pairs.b]]
    named = np.zeros(members.size, bool) if members.sources is None else members.sources.is_unique.copy()
    for pairs in (pairs for both in known for pairs in both):
        named[pairs.a] = named[pairs.b] = True
    contested = ((np.bincount(record, named) > 0) & (np.bincount(record) > 1))[record]
    part = np.zeros(members.size, np.intp)
    if contested.any():
        linked = copies.pairs[contested[copies.pairs.a] & (copies.probability >= threshold)]
        group = _reachable(members.size, linked, known)
        rows = np.flatnonzero(np.isin(group, group[contested]))
        groups, place = members.groups(rows), _places(rows, members.size)
        for same, different in [*known, (linked, linked[:0])]:
            groups.obey(*(_renumbered(pairs[_inside(pairs, group, place)], place) for pairs in (same, different)))
        part[rows] = np.where(contested[rows], groups.roots(), 0)
    keys, unit = np.unique(Pairs(record, part).keys, return_inverse=True)
    as_copies, within = np.full(len(keys), -1.0), unit[copies.pairs.a] == unit[copies.pairs.b]
    np.maximum.at(as_copies, unit[copies.pairs.a[within]], copies.probability[within])
    for same, _ in known:
        as_copies[unit[same.a[unit[same.a] == unit[same.b]]]] = 1.0
    return unit, as_copies


def _joined(
    members: Members, rows: Rows, evidence: Evidence, threshold: float, known: Sequence[Known]
) -> tuple[Rows, Floats]:
    """For each unit, of which `rows` has one row each, the number of its group; and for each group its weakest join."""
    pairs, strong = evidence.pairs, evidence.probability >= threshold
    group = _reachable(len(rows), pairs[strong], known)
    weakest = np.ones(2 * len(rows))
    weakest[group[pairs.a[strong]]] = evidence.probability[strong]
    # That settles the commonest group, a plain pair. No cluster reaches beyond a group.
    is_open = np.bincount(group, minlength=1) > 2
    for said in (said for both in known for said in both):
        is_open[group[said.a[group[said.a] == group[said.b]]]] = True
    if members.sources:
        source, is_unique = members.sources.source[rows], members.sources.is_unique[rows]
        is_open[group[pairs.a[is_unique[pairs.a] & (source[pairs.a] == source[pairs.b])]]] = True
    units = np.flatnonzero(is_open[group])
    groups, place = members.groups(rows[units]), _places(units, len(rows))
    inside = evidence[_inside(pairs, group, place)]
    groups.support_with(Evidence(_renumbered(inside.pairs, place), inside.probability, inside.sampled))

    def within(said: Pairs) -> Pairs:
        return _renumbered(said[_inside(said, group, place)], place)

    members.obeying(groups, rows[units], [(within(same), within(different)) for same, different in known])
    groups.agglomerate(threshold)
    group[units] = len(rows) + groups.roots()
    weakest[len(rows) : len(rows) + len(units)] = groups.weakest
    return group, weakest


def _reachable(size: int, links: Pairs, known: Sequence[Known]) -> Rows:
    joins = [links, *(same for same, _ in known)]
    return components(size, Pairs(np.concatenate([j.a for j in joins]), np.concatenate([j.b for j in joins])))


def _places(chosen: Rows, size: int) -> Rows:
    """For each of so many, its place among the chosen, or -1."""
    place = np.full(size, -1)
    place[chosen] = np.arange(len(chosen))
    return place


def _inside(pairs: Pairs, group: Rows, place: Rows) -> Mask:
    return (group[pairs.a] == group[pairs.b]) & (place[pairs.a] >= 0)


def _renumbered(pairs: Pairs, number: Rows) -> Pairs:
    a, b = number[pairs.a], number[pairs.b]
    return Pairs(np.minimum(a, b), np.maximum(a, b))
