"""Average linkage on a sparse graph: the two groups with the highest mean probability between them join first."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from struct import Struct
from typing import Any, Self

import numpy as np

from erl_core.domain.stages import Floats, Mask, Pairs, Rows

REACH = 4
"""Blocks are bounded, so a member of a large cluster can be expected to meet only about so many of the others."""
FEWEST_SAMPLED = 3
"""A sample of fewer pairs is filled up with zeros, so that one lucky pair does not speak for all the rest."""

Tally = tuple[int, float, int, float]
"""The candidates between two groups and their summed probability, and the same for the sampled pairs."""
NOTHING: Tally = 0, 0.0, 0, 0.0
MIXED = -1
"""The key of a group in which labels have joined records with different ones."""
_ENTRY = Struct(">dII")


@dataclass(frozen=True, eq=False)
class Evidence:
    """Scored pairs, each given once."""

    pairs: Pairs
    probability: Floats
    sampled: Mask
    """The pair was drawn at random from those between two groups, and not found by blocking."""

    def __getitem__(self, which: Rows | Mask) -> Self:
        return type(self)(self.pairs[which], self.probability[which], self.sampled[which])


def estimated_mean(tally: Tally, possible: int) -> float:
    """Candidates are the likeliest pairs, and stand for themselves alone. The sample stands for all the others."""
    count, total, drawn, drawn_total = tally
    others = possible - count
    rest = others * drawn_total / max(drawn, min(others, FEWEST_SAMPLED)) if drawn else 0.0
    return (total + rest) / possible


def added(one: Tally, other: Tally) -> Tally:
    return one[0] + other[0], one[1] + other[1], one[2] + other[2], one[3] + other[3]


def _pooled_keys(these: list[int], those: list[int]) -> list[int]:
    return [MIXED if one and other and one != other else one or other for one, other in zip(these, those, strict=True)]


class Groups:
    """Disjoint sets of records, with a tally of the pairs between neighbouring ones. Ties go to the lowest numbers."""

    def __init__(self, size: int) -> None:
        self.parent, self.size = list(range(size)), [1] * size
        self.weakest = [1.0] * size
        """For each root, the mean at the least sure join that formed its group."""
        self.support: defaultdict[int, dict[int, Any]] = defaultdict(dict)
        self.barred: defaultdict[int, set[int]] = defaultdict(set)
        self.keys: dict[int, list[int]] = {}

    def support_with(self, evidence: Evidence) -> None:
        numbers = np.arange(len(self.size)).astype(object)  # One object for each record, and not for each mention.
        columns = numbers[evidence.pairs.a], numbers[evidence.pairs.b], evidence.probability, evidence.sampled
        for x, y, p, sampled in zip(*(column.tolist() for column in columns), strict=True):
            self.support[x][y] = self.support[y][x] = self.of_pair(x, y, (0, 0.0, 1, p) if sampled else (1, p, 0, 0.0))

    def keep_apart(self, keys: Rows) -> None:
        """No later join unites two records that have different keys in one column. A key of 0 differs from none."""
        for root, own in zip(self.roots().tolist(), keys.tolist(), strict=True):
            self.keys[root] = _pooled_keys(self.keys.get(root, own), own)

    def obey(self, same: Pairs, different: Pairs) -> None:
        """No later join unites a `different` pair. The `same` pairs join where they may, the best supported first."""
        for x, y in self._roots(different):
            self.barred[x].add(y)
            self.barred[y].add(x)
        for x, y in sorted(self._roots(same), key=lambda two: (-self.mean(*two), two)):
            if self.may_join(x := self.root(x), y := self.root(y)):
                self.join(x, y, 1.0)

    def agglomerate(self, threshold: float) -> None:
        def entries(pairs: Iterable[tuple[int, int]]) -> list[bytes]:
            """They sort as the tuples of their parts would, in a third of the time."""
            return [_ENTRY.pack(abs(1 - mean), x, y) for x, y in pairs if (mean := self.mean(x, y)) >= threshold]

        queue = entries((x, y) for x, others in self.support.items() for y in others if x < y)
        heapq.heapify(queue)
        while queue:
            doubt, x, y = _ENTRY.unpack(heapq.heappop(queue))
            # A group that has joined another left its neighbours to that one, with entries of their own.
            if self.parent[x] == x and self.parent[y] == y and self.may_join(x, y):
                mean = self.mean(x, y)
                for entry in entries([(x, y)] if mean < 1 - doubt - 1e-12 else self.join(x, y, mean)):
                    heapq.heappush(queue, entry)

    def root(self, record: int) -> int:
        while self.parent[record] != record:
            record = self.parent[record]
        return record

    def roots(self) -> Rows:
        parent = np.array(self.parent, dtype=np.intp)
        while (parent != (grandparent := parent[parent])).any():
            parent = grandparent
        return parent

    def may_join(self, x: int, y: int) -> bool:
        if self.keys and any(
            one and other and (one != other or one == MIXED)
            for one, other in zip(self.keys[x], self.keys[y], strict=True)
        ):
            return False
        return x != y and y not in self.barred.get(x, ())

    def mean(self, x: int, y: int) -> float:
        return estimated_mean(self.support[x].get(y, NOTHING), self.size[x] * self.size[y])

    def of_pair(self, x: int, y: int, tally: Tally) -> Any:
        """The support of one pair of records."""
        return tally

    def pooled(self, one: Any, other: Any) -> Any:
        return added(one, other)

    def join(self, x: int, y: int, mean: float) -> list[tuple[int, int]]:
        """Put the smaller into the larger, and return the pairs of groups whose support rose."""
        kept, gone = (x, y) if self.size[x] >= self.size[y] else (y, x)
        self.parent[gone] = kept
        self.size[kept] += self.size[gone]
        self.weakest[kept] = min(self.weakest[x], self.weakest[y], mean)
        if self.keys:
            self.keys[kept] = _pooled_keys(self.keys[kept], self.keys.pop(gone))
        for other in self.barred.pop(gone, set()) - {kept, gone}:
            self.barred[kept].add(other)
            self.barred[other].add(kept)
        own, neighbours = self.support[kept], self.support.pop(gone, {})
        for other, support in neighbours.items():
            del self.support[other][gone]
            if other != kept:
                own[other] = self.support[other][kept] = self.pooled(own[other], support) if other in own else support
        return [(kept, other) for other in neighbours if other != kept]

    def _roots(self, pairs: Pairs) -> list[tuple[int, int]]:
        return [(self.root(x), self.root(y)) for x, y in zip(pairs.a.tolist(), pairs.b.tolist(), strict=True)]


class Unsampled(Groups):
    """Where there are only candidates, each member of the smaller group is expected to support a few pairs.

    That is generous to large groups. It serves to choose the pairs to sample, and for stored runs that have none.
    """

    LEAST_SHARE = 2 / 3
    """Where more pairs were compared, this share of them is expected to."""

    def mean(self, x: int, y: int) -> float:
        small, large = sorted((self.size[x], self.size[y]))
        count, total, _, _ = self.support[x].get(y, NOTHING)
        return min(1.0, total / max(self.LEAST_SHARE * count, small * min(large, REACH)))
