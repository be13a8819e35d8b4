"""Clusters within one file, by average linkage."""

import heapq
from collections import defaultdict

import numpy as np

from erl_core.domain.stages import Floats, Pairs, Rows

REACH = 4
"""Between two clusters, each member of the smaller is expected to support at most this many pairs.

Blocks are bounded, so large clusters never have all their pairs among the candidates.
"""
FAINT = 0.01
"""Pairs below this probability count as zero."""


def cluster(size: int, pairs: Pairs, probability: Floats, threshold: float, same: Pairs, different: Pairs) -> Rows:
    """For each record, the first row of its cluster. Each pair is given once.

    The two clusters with the highest mean probability between them merge, until none reaches the threshold. A pair
    that is not a candidate counts as zero, so one weak link cannot chain two groups. `same` pairs merge first, and no
    merge joins a `different` pair.
    """
    clusters = _Clusters(size, different)
    counts = probability >= min(FAINT, threshold)
    edges = list(zip(pairs.a[counts].tolist(), pairs.b[counts].tolist(), probability[counts].tolist(), strict=True))
    for x, y, p in edges:
        clusters.support[x][y] = clusters.support[y][x] = p
    queue = [(-p, x, y) for x, y, p in edges if p >= threshold]
    queue += [(-np.inf, x, y) for x, y in zip(same.a.tolist(), same.b.tolist(), strict=True)]
    heapq.heapify(queue)
    while queue:
        promised, x, y = heapq.heappop(queue)
        x, y = clusters.root(x), clusters.root(y)
        if x == y or y in clusters.barred.get(x, ()):
            continue
        has_grown = promised > -np.inf and clusters.mean(x, y) < -promised - 1e-9
        waiting = [(x, y)] if has_grown else clusters.merge(x, y)
        for x, y in waiting:
            if (mean := clusters.mean(x, y)) >= threshold:
                heapq.heappush(queue, (-mean, x, y))
    roots = np.array([clusters.root(row) for row in range(size)], dtype=np.int64)
    _, first, inverse = np.unique(roots, return_index=True, return_inverse=True)
    return first[inverse]


class _Clusters:
    """Disjoint sets, with the summed probability between neighbouring ones."""

    def __init__(self, size: int, different: Pairs) -> None:
        self.parent = list(range(size))
        self.size = [1] * size
        self.support: defaultdict[int, dict[int, float]] = defaultdict(dict)
        self.barred: defaultdict[int, set[int]] = defaultdict(set)
        for x, y in zip(different.a.tolist(), different.b.tolist(), strict=True):
            self.barred[x].add(y)
            self.barred[y].add(x)

    def root(self, row: int) -> int:
        while self.parent[row] != row:
            row = self.parent[row]
        return row

    def mean(self, x: int, y: int) -> float:
        small, large = sorted((self.size[x], self.size[y]))
        return min(1.0, self.support[x].get(y, 0.0) / (small * min(large, REACH)))

    def merge(self, x: int, y: int) -> list[tuple[int, int]]:
        """Merge the smaller into the larger, and return the pairs of clusters whose support rose."""
        kept, gone = (x, y) if self.size[x] >= self.size[y] else (y, x)
        self.parent[gone] = kept
        self.size[kept] += self.size[gone]
        for other in self.barred.pop(gone, ()):
            self.barred[kept].add(other)
            self.barred[other].add(kept)
        neighbours = self.support.pop(gone, {})
        for other, support in neighbours.items():
            del self.support[other][gone]
            if other != kept:
                self.support[kept][other] = self.support[other][kept] = self.support[kept].get(other, 0.0) + support
        return [(kept, other) for other in neighbours if other != kept]
