"""The further pairs that clustering needs. Blocks hold each record's nearest, which says little of large groups."""

from dataclasses import dataclass, replace

import numpy as np

from erl_core.domain.stages import Floats, Pairs, Rows, Scores
from erl_core.entities.agglomeration import NOTHING, REACH, Evidence, Unsampled
from erl_core.entities.clustering import between
from erl_core.entities.components import components
from erl_core.linkage.blocks import concatenate, distinct, place_in_group
from erl_core.linkage.terms.cutting import Hashes, mix

SAMPLE = 16
"""The pairs that are drawn between two groups. Their mean has a standard error of an eighth at most."""
EACH = 4
"""Each record is also paired with so many of its likely cluster, since the groups may yet form in another order."""
FLOOR = 1e-9
"""Two groups of REACH or more are joined in the end, if any candidate lies between them.

The blocks of a smaller group have room for all that is near it. Joining those too would chain a whole file of names.
"""


@dataclass(frozen=True, eq=False)
class Sample:
    """Pairs that are in no block, with their scores."""

    pairs: Pairs
    probability: Floats
    ranking: Floats

    def after(self, pairs: Pairs, scores: Scores) -> tuple[Pairs, Scores]:
        """The candidates and then these pairs, with the scores of both."""
        probability, order = np.append(scores.probability, self.probability), np.append(scores.ranking, self.ranking)
        review = None if scores.review is None else np.pad(scores.review, (0, len(self.pairs)))
        return concatenate([pairs, self.pairs]), replace(scores, probability=probability, order=order, review=review)


class _Tree(Unsampled):
    """Joins as far as the candidates allow, and notes each join that has pairs which are not among them."""

    def __init__(self, size: int, threshold: float) -> None:
        super().__init__(size)
        self.least = 0.8 * threshold
        self.offset = [0] * size
        """The records stand in a line in which each group is a stretch, with its root first: so far from its parent."""
        self.untold: list[tuple[int, int, int]] = []
        """The root that was kept, and the sizes of both groups."""
        self.smallest = 1

    def mean(self, x: int, y: int) -> float:
        """Candidates are the likeliest pairs. Where even their mean is far too low, no sample could bring a join."""
        count, total, _, _ = self.support[x].get(y, NOTHING)
        is_hopeful = total >= self.least * count and min(self.size[x], self.size[y]) >= self.smallest
        return super().mean(x, y) if is_hopeful else 0.0

    def join(self, x: int, y: int, mean: float) -> list[tuple[int, int]]:
        kept, gone = (x, y) if self.size[x] >= self.size[y] else (y, x)
        self.offset[gone] = self.size[kept]
        if self.support[x].get(y, NOTHING)[0] < self.size[x] * self.size[y]:
            self.untold.append((kept, self.size[kept], self.size[gone]))
        return super().join(x, y, mean)

    def places(self) -> Rows:
        """For each record, its place in the line."""
        parent, place = np.array(self.parent), np.array(self.offset)
        sizes = np.where(parent == np.arange(len(parent)), self.size, 0)
        while (parent != parent[parent]).any():
            parent, place = parent[parent], place + place[parent]
        return (np.cumsum(sizes) - sizes)[parent] + place


def pairs_to_sample(fingerprint: Hashes, pairs: Pairs, probability: Floats, threshold: float) -> Pairs:
    """For any two groups that these scored pairs of one file might join, a random sample of their other pairs.

    The draw depends only on the groups' records, so it is the same in any order of rows and any part of a file.
    """
    hashes, rows, record = np.unique(fingerprint, return_index=True, return_inverse=True)
    evidence = between(record, Evidence(pairs, probability, np.zeros(len(pairs), bool)), threshold)
    group = components(len(rows), evidence.pairs)
    sizes = np.bincount(group, minlength=1)
    has_gaps = np.bincount(group[evidence.pairs.a], minlength=len(sizes)) < sizes * (sizes - 1) // 2
    if not len(records := np.flatnonzero(has_gaps[group])):
        return pairs[:0]
    known = evidence[has_gaps[group[evidence.pairs.a]]]
    tree = _Tree(len(records), threshold)
    ends = Pairs(np.searchsorted(records, known.pairs.a), np.searchsorted(records, known.pairs.b))
    tree.support_with(Evidence(ends, known.probability, known.sampled))
    tree.agglomerate(threshold / REACH)  # A cluster whose members met only one of the others each is still whole.
    home, tree.smallest = tree.roots(), REACH
    tree.agglomerate(FLOOR)

    place, one = tree.places(), np.ones(len(records), np.int64)
    line = records[np.argsort(place)]
    root, left, right = np.array(tree.untold, np.int64).reshape(-1, 3).T
    joins = _draw(hashes[line], (place[root], left), (place[root] + left, right), SAMPLE)
    found = concatenate([joins, _draw(hashes[line], (place, one), (place[home], np.bincount(home)[home]), EACH)])
    drawn = Pairs(*np.sort([line[found.a], line[found.b]], axis=0))
    drawn = Pairs.from_keys(
        np.setdiff1d(distinct(drawn[drawn.a != drawn.b].keys), known.pairs.keys, assume_unique=True)
    )
    return Pairs(rows[drawn.a].astype(np.int32), rows[drawn.b].astype(np.int32))


def _draw(hashes: Hashes, these: tuple[Rows, Rows], those: tuple[Rows, Rows], most: int) -> Pairs:
    """Between stretches of the line, each a start and a length: one pair from each of so many equal strata."""
    draws = np.minimum(these[1] * those[1], most)
    which = np.repeat(np.arange(len(draws)), draws)
    start, length, other_start, other_length, draws = (values[which] for values in (*these, *those, draws))
    stratum = place_in_group(which)
    low, high = ((stratum + end) * length * other_length // draws for end in (0, 1))
    luck = mix(hashes[start] + (length * most + stratum).astype(np.uint64)) >> np.uint64(1)
    x, y = np.divmod(low + luck.astype(np.int64) % (high - low), other_length)
    return Pairs(start + x, other_start + y)
