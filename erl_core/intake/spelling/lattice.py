"""The sum over all alignments of many pairs of texts at once, by the forward-backward algorithm."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from erl_core.domain.stages import Floats, Rows


@dataclass(frozen=True, eq=False)
class Lattice:
    """Some pairs, along the last axis. Odds are over those of leaving out all of x so far, which then costs nothing."""

    x: Rows
    y: Rows
    """The places of their letters."""
    rows: Rows
    columns: Rows
    """Of each two letters, these add up to their place in `lifts`."""
    x_out: Floats
    """The probability that a letter is left out. It is 1 for padding."""
    y_out: Floats
    """After a kept letter, and after a lost one."""
    lifts: Floats

    def log_odds(self) -> Floats:
        [(kept, lost)] = deque(self.forward(), maxlen=1)
        return np.log(np.maximum(kept[-1] + lost[-1], 1e-300)) + np.log(self.x_out).sum(0)

    def forward(self) -> Iterator[tuple[Floats, Floats]]:
        """For each start of y, the odds with each start of x, if y's last letter is kept and if it is lost."""
        kept = np.ones((len(self.x) + 1, self.x.shape[1]))
        lost = np.zeros_like(kept)
        yield kept, lost
        for j, (after_kept, after_lost) in enumerate(zip(*self.y_out, strict=True)):
            new_lost = kept * after_kept + lost * after_lost
            new_kept = np.zeros_like(kept)
            np.cumsum(
                (kept[:-1] * (1 - after_kept) + lost[:-1] * (1 - after_lost)) * self._pairing(j), 0, out=new_kept[1:]
            )
            yield (kept := new_kept), (lost := new_lost)

    def expected(self) -> tuple[Floats, Floats]:
        """The probability that each two letters pair, and that y's is kept or else lost after a kept or a lost one."""
        *states, (kept, lost) = self.forward()
        ahead = np.zeros((2, *kept.shape))
        ahead[:, -1] = 1 / np.maximum(kept[-1] + lost[-1], 1e-300)
        pairs, fates = np.zeros((len(self.y), *self.x.shape)), np.zeros((4, *self.y.shape))
        for j in reversed(range(len(self.y))):
            before, out = np.array(states[j]), self.y_out[:, j, None]
            by_pairing = np.cumsum(ahead[0, :0:-1], 0)[::-1] * self._pairing(j) * (1 - out)
            ahead = ahead[1] * out
            paired = before[:, :-1] * by_pairing
            pairs[j], fates[:2, j], fates[2:, j] = paired.sum(0), paired.sum(1), (before * ahead).sum(1)
            ahead[:, :-1] += by_pairing
        return pairs, fates

    def by_letters(self, pairs: Floats) -> np.ndarray:
        """The expected pairs, summed by their place in `lifts`."""
        return np.bincount((self.rows + self.columns[:, None]).ravel(), pairs.ravel(), len(self.lifts))

    def _pairing(self, j: int) -> Floats:
        return self.lifts.take(self.rows + self.columns[j]) * self._x_kept

    @cached_property
    def _x_kept(self) -> Floats:
        return (1 - self.x_out) / self.x_out
