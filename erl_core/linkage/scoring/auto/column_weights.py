"""Evidence from how much better each column agrees in believed matches than by chance: Fellegi and Sunter's weights."""

from typing import Self

import numpy as np

from erl_core.domain.stages import Floats
from erl_core.linkage.scoring.auto.agreement import Patterns, level_shares, log_shares, starting_shares
from erl_core.linkage.scoring.auto.typed import Typed

PRIOR_MATCHES = 4


class ColumnWeights(Typed):
    log_shares: np.ndarray
    """By field and level, among matches. A column unrelated to identity has those of chance, and weighs nothing."""

    @classmethod
    def of(cls, pairs: Patterns, belief: Floats) -> Self:
        start = starting_shares(np.full((1, pairs.levels.shape[1] - 1), 0.6))
        return cls(log_shares=log_shares(level_shares(pairs.indicators(), belief[:, None], PRIOR_MATCHES * start))[0])

    def by_field(self, pairs: Patterns) -> Floats:
        """The last column is for swapped names."""
        return self.log_shares[np.arange(pairs.levels.shape[1]), pairs.levels] + pairs.surprise

    def evidence(self, pairs: Patterns) -> Floats:
        return self.by_field(pairs).sum(axis=1)
