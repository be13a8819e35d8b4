"""Entities over many sources, by average linkage within each pair of sources and the best of those between them."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.entities.clustering import REACH
from erl_core.entities.components import components

Known = tuple[Pairs, Pairs]
"""Pairs that are the same, and pairs that differ."""
Support = dict[tuple[int, int], tuple[int, float]]
"""For each pair of sources, the lower first, the number of pairs of records and their summed probability."""


@dataclass(frozen=True, eq=False)
class Sources:
    """For each record, the number of its source and whether that source is unique. A run keeps both in its cases."""

    source: Rows
    is_unique: Mask

    @classmethod
    def of(cls, cases: pd.DataFrame) -> Self | None:
        """None for a run on one or two files."""
        return cls(cases["source"].to_numpy(), cases["is_unique"].to_numpy()) if "is_unique" in cases else None


def entities_of(sources: Sources, pairs: Pairs, probability: Floats, threshold: float, known: Sequence[Known]) -> Rows:
    """For each record, the first row of its entity. Each pair is given once.

    A record joins when one linkage vouches for it: a visit too sparse to match a death can still join the patient who
    does. The best supported join first, so that a group's place for a unique source goes to the likeliest record.
    What is `known` comes before any probability, and the first of it before the rest. Nothing beats uniqueness.
    """
    source, strong = sources.source, probability >= threshold
    unique = np.bincount(source, sources.is_unique, 1) > 0
    joins = [pairs[strong], *(same for same, _ in known)]
    group = components(len(source), Pairs(*(np.concatenate([getattr(j, end) for j in joins]) for end in "ab")))
    members = np.bincount(group)
    is_open = np.bincount(group[pairs.a[strong]], minlength=len(members)) < members * (members - 1) // 2
    for _, different in known:
        is_open[group[different.a[group[different.a] == group[different.b]]]] = True
    places = np.sort((group.astype(np.int64) * len(unique) + source)[unique[source]])
    is_open[places[1:][np.diff(places) == 0] // len(unique)] = True

    def inside(some: Pairs) -> Mask:
        return (group[some.a] == group[some.b]) & is_open[group[some.a]]

    rows = np.flatnonzero(is_open[group])
    groups = _Groups(dict(zip(rows.tolist(), source[rows].tolist(), strict=True)), unique, threshold)
    groups.support_with(pairs[within := inside(pairs)], probability[within])
    for same, different in known:
        groups.obey(same[inside(same)], different[inside(different)])
    groups.agglomerate()
    group[rows] = [len(members) + groups.root(row) for row in rows.tolist()]
    _, first, inverse = np.unique(group, return_index=True, return_inverse=True)
    return first[inverse]


class _Groups:
    """Disjoint sets, with the sources of each and the support between neighbouring ones."""

    def __init__(self, source: dict[int, int], unique: Mask, threshold: float) -> None:
        self.threshold = threshold
        self.source, self.unique = source, {*np.flatnonzero(unique).tolist()}
        self.parent = {row: row for row in source}
        self.sizes = {row: {own: 1} for row, own in source.items()}
        self.support: defaultdict[int, dict[int, Support]] = defaultdict(dict)
        self.barred: defaultdict[int, set[int]] = defaultdict(set)

    def support_with(self, pairs: Pairs, probability: Floats) -> None:
        for x, y, p in zip(pairs.a.tolist(), pairs.b.tolist(), probability.tolist(), strict=True):
            s, t = self.source[x], self.source[y]
            self.support[x][y] = self.support[y][x] = {(min(s, t), max(s, t)): (1, p)}

    def obey(self, same: Pairs, different: Pairs) -> None:
        for x, y in self._roots(different):
            self.barred[x].add(y)
            self.barred[y].add(x)
        for x, y in sorted(self._roots(same), key=lambda two: (-self.score(*two), two)):
            if self.may_join(x := self.root(x), y := self.root(y)):
                self.merge(x, y)

    def agglomerate(self) -> None:
        scored = ((-self.score(x, y), x, y) for x, others in self.support.items() for y in others if x < y)
        queue = [entry for entry in scored if -entry[0] >= self.threshold]
        heapq.heapify(queue)
        while queue:
            promised, x, y = heapq.heappop(queue)
            if self.may_join(x := self.root(x), y := self.root(y)):
                has_fallen = self.score(x, y) < -promised - 1e-12
                for one, other in [(x, y)] if has_fallen else self.merge(x, y):
                    if (score := self.score(one, other)) >= self.threshold:
                        heapq.heappush(queue, (-score, one, other))

    def root(self, row: int) -> int:
        while self.parent[row] != row:
            row = self.parent[row]
        return row

    def may_join(self, x: int, y: int) -> bool:
        shared = self.sizes[x].keys() & self.sizes[y].keys()
        return x != y and y not in self.barred.get(x, ()) and self.unique.isdisjoint(shared)

    def score(self, x: int, y: int) -> float:
        """A pair that is no candidate counts as zero, so one weak link cannot chain two groups.

        A lone record may be too sparse for all linkages but one. Two groups have more to show, so the mean over all
        their pairs counts as much as their best linkage.
        """
        here, there, best = self.sizes[x], self.sizes[y], 0.0
        support = self.support[x].get(y, {})
        for (s, t), (count, total) in support.items():
            ends = (sorted((here.get(one, 0), there.get(other, 0))) for one, other in {(s, t), (t, s)})
            best = max(best, total / max(count, sum(small * min(large, REACH) for small, large in ends)))
        small, large = sorted((sum(here.values()), sum(there.values())))
        if small == 1 or not support:
            return best
        count, total = map(sum, zip(*support.values(), strict=True))
        return (best + total / max(count, small * min(large, REACH))) / 2

    def merge(self, x: int, y: int) -> list[tuple[int, int]]:
        """Merge the smaller into the larger, and return the pairs of groups whose support rose."""
        kept, gone = (x, y) if sum(self.sizes[x].values()) >= sum(self.sizes[y].values()) else (y, x)
        self.parent[gone] = kept
        self.sizes[kept] = Counter(self.sizes[kept]) + Counter(self.sizes.pop(gone))
        for other in self.barred.pop(gone, set()) - {kept, gone}:
            self.barred[kept].add(other)
            self.barred[other].add(kept)
        neighbours = self.support.pop(gone, {})
        for other, support in neighbours.items():
            del self.support[other][gone]
            if other != kept:
                both = self.support[other][kept] = self.support[kept].setdefault(other, {})
                for sources, (count, total) in support.items():
                    before = both.get(sources, (0, 0.0))
                    both[sources] = before[0] + count, before[1] + total
        return [(kept, other) for other in neighbours if other != kept]

    def _roots(self, pairs: Pairs) -> list[tuple[int, int]]:
        return [(self.root(x), self.root(y)) for x, y in zip(pairs.a.tolist(), pairs.b.tolist(), strict=True)]
