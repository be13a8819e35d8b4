"""Clusters within one file, by average linkage."""

import heapq
from collections import defaultdict

import numpy as np

from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.entities.components import components

REACH = 4
"""Between two clusters, each member of the smaller is expected to support at most this many pairs.

Blocks are bounded, so large clusters never have all their pairs among the candidates.
"""
LEAST_SHARE = 2 / 3
"""Where more pairs were compared, this share of them is expected to. Some members of a cluster are always sparse."""


def cluster(size: int, pairs: Pairs, probability: Floats, threshold: float, same: Pairs, different: Pairs) -> Rows:
    """For each record, the first row of its cluster. Each pair is given once.

    The two clusters with the highest mean probability between them merge, until none reaches the threshold. A pair
    that is not a candidate counts as zero, so one weak link cannot chain two groups. `same` pairs merge first, and no
    merge joins a `different` pair.
    """
    strong = probability >= threshold
    joined = Pairs(np.append(pairs.a[strong], same.a), np.append(pairs.b[strong], same.b))
    group = components(size, joined)
    # No cluster reaches beyond a group, and a group whose pairs are all strong is one cluster.
    members = np.bincount(group)
    is_open = np.bincount(group[pairs.a[strong]], minlength=len(members)) < members * (members - 1) // 2
    is_open[group[different.a[group[different.a] == group[different.b]]]] = True
    inside = (group[pairs.a] == group[pairs.b]) & is_open[group[pairs.a]]
    clusters = _Clusters(size, different)
    clusters.agglomerate(pairs[inside], probability[inside], threshold, same[is_open[group[same.a]]])
    rows = np.flatnonzero(is_open[group])
    group[rows] = [len(members) + clusters.root(row) for row in rows.tolist()]
    _, first, inverse = np.unique(group, return_index=True, return_inverse=True)
    return first[inverse]


class _Clusters:
    """Disjoint sets, with the number of pairs between neighbouring ones and their summed probability."""

    def __init__(self, size: int, different: Pairs) -> None:
        self.parent = list(range(size))
        self.size = [1] * size
        self.support: defaultdict[int, dict[int, tuple[int, float]]] = defaultdict(dict)
        self.barred: defaultdict[int, set[int]] = defaultdict(set)
        for x, y in zip(different.a.tolist(), different.b.tolist(), strict=True):
            self.barred[x].add(y)
            self.barred[y].add(x)

    def agglomerate(self, pairs: Pairs, probability: Floats, threshold: float, same: Pairs) -> None:
        edges = list(zip(pairs.a.tolist(), pairs.b.tolist(), probability.tolist(), strict=True))
        for x, y, p in edges:
            self.support[x][y] = self.support[y][x] = 1, p
        queue = [(-p, x, y) for x, y, p in edges if p >= threshold]
        queue += [(-np.inf, x, y) for x, y in zip(same.a.tolist(), same.b.tolist(), strict=True)]
        heapq.heapify(queue)
        while queue:
            promised, x, y = heapq.heappop(queue)
            x, y = self.root(x), self.root(y)
            if x == y or y in self.barred.get(x, ()):
                continue
            has_grown = promised > -np.inf and self.mean(x, y) < -promised - 1e-12
            waiting = [(x, y)] if has_grown else self.merge(x, y)
            for x, y in waiting:
                if (mean := self.mean(x, y)) >= threshold:
                    heapq.heappush(queue, (-mean, x, y))

    def root(self, row: int) -> int:
        while self.parent[row] != row:
            row = self.parent[row]
        return row

    def mean(self, x: int, y: int) -> float:
        small, large = sorted((self.size[x], self.size[y]))
        count, total = self.support[x].get(y, (0, 0.0))
        return min(1.0, total / max(LEAST_SHARE * count, small * min(large, REACH)))

    def merge(self, x: int, y: int) -> list[tuple[int, int]]:
        """Merge the smaller into the larger, and return the pairs of clusters whose support rose."""
        kept, gone = (x, y) if self.size[x] >= self.size[y] else (y, x)
        self.parent[gone] = kept
        self.size[kept] += self.size[gone]
        for other in self.barred.pop(gone, ()):
            self.barred[kept].add(other)
            self.barred[other].add(kept)
        neighbours = self.support.pop(gone, {})
        for other, (count, total) in neighbours.items():
            del self.support[other][gone]
            if other != kept:
                before = self.support[kept].get(other, (0, 0.0))
                self.support[kept][other] = self.support[other][kept] = before[0] + count, before[1] + total
        return [(kept, other) for other in neighbours if other != kept]
