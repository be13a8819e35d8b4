"""Entities over many sources, by average linkage within each pair of sources and the best of those between them."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.stages import Mask, Pairs, Rows
from erl_core.entities.agglomeration import NOTHING, REACH, Groups, Tally, added, estimated_mean

Support = dict[tuple[int, int], Tally]
"""By pair of sources, the lower first."""
POOL = -2
"""Pooled sources were scored by one linkage, so they count as one source in all but their uniqueness."""


@dataclass(frozen=True, eq=False)
class Sources:
    """For each record, the number of its source and how that is treated. A run keeps it all in its cases."""

    source: Rows
    is_unique: Mask
    is_pooled: Mask

    @classmethod
    def of(cls, cases: pd.DataFrame) -> Self | None:
        """None for a run on one or two files."""
        if "is_unique" not in cases:
            return None
        is_pooled = cases["is_pooled"].to_numpy() if "is_pooled" in cases else np.zeros(len(cases), bool)
        return cls(cases["source"].to_numpy(), cases["is_unique"].to_numpy(), is_pooled)

    def __getitem__(self, rows: Rows) -> Self:
        return type(self)(self.source[rows], self.is_unique[rows], self.is_pooled[rows])

    def keep_apart(self, pairs: Pairs) -> Mask:
        """The pairs within a unique source."""
        return (self.source[pairs.a] == self.source[pairs.b]) & self.is_unique[pairs.a]


class Entities(Groups):
    """A record joins when one linkage vouches for it, and no group takes two records of a unique source.

    So a visit too sparse to match a death can still join the patient who does.
    """

    def __init__(self, sources: Sources, has_samples: bool) -> None:
        super().__init__(len(sources.source))
        self.has_samples = has_samples
        self.source = np.where(sources.is_pooled, POOL, sources.source).tolist()
        self.held = [{source: 1} for source in self.source]
        own = zip(sources.source.tolist(), sources.is_unique.tolist(), strict=True)
        self.unique = [1 << source if is_unique else 0 for source, is_unique in own]
        """For each group, its unique sources as bits."""

    def may_join(self, x: int, y: int) -> bool:
        return super().may_join(x, y) and not self.unique[x] & self.unique[y]

    def mean(self, x: int, y: int) -> float:
        """A lone record may be too sparse for all linkages but one.

        Two groups have more to show, so the mean over all their pairs counts as much as their best linkage.
        """
        here, there, best = self.held[x], self.held[y], 0.0
        support: Support = self.support[x].get(y, {})
        for (s, t), tally in support.items():
            sizes = [(here.get(one, 0), there.get(other, 0)) for one, other in {(s, t), (t, s)}]
            is_sampled = s == t != POOL and self.has_samples  # Only the linkage within a source draws samples.
            best = max(best, estimated_mean(tally, here[s] * there[s]) if is_sampled else _reached(tally, sizes))
        if min(self.size[x], self.size[y]) == 1:
            return best
        return (best + _reached(reduce(added, support.values(), NOTHING), [(self.size[x], self.size[y])])) / 2

    def of_pair(self, x: int, y: int, tally: Tally) -> Support:
        s, t = self.source[x], self.source[y]
        return {(min(s, t), max(s, t)): tally}

    def pooled(self, one: Support, other: Support) -> Support:
        return one | {sources: added(one.get(sources, NOTHING), tally) for sources, tally in other.items()}

    def join(self, x: int, y: int, mean: float) -> list[tuple[int, int]]:
        self.held[x] = self.held[y] = Counter(self.held[x]) + Counter(self.held[y])
        self.unique[x] = self.unique[y] = self.unique[x] | self.unique[y]
        return super().join(x, y, mean)


def _reached(tally: Tally, sizes: list[tuple[int, int]]) -> float:
    """The mean over the pairs that blocks can be expected to hold. One of those that is no candidate counts as zero."""
    count, total, drawn, drawn_total = tally
    expected = sum(small * min(large, REACH) for small, large in map(sorted, sizes))
    return (total + drawn_total) / max(count + drawn, expected)
