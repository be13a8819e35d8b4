"""What the first few labels add: where the cut belongs, and how sure the scores on each side of it deserve to be.

The log odds z become z + shift + slope * z, with one slope above zero and another below. So a sure link that proves
wrong makes sure links less sure, and hardly moves the cut.
"""

import numpy as np
from scipy.special import expit, softmax

from erl_core.domain.stages import Floats
from erl_core.linkage.scoring.auto.typed import Typed

SHIFTS = {0.6: 0.9, 1.5: 0.09, 4.0: 0.01}
"""The prior of the shift, as normal spreads and their shares: most cuts are nearly right, and a few are far off."""
SLOPE = 0.7
"""The prior spread of each log(1 + slope). It is wide, so that errors far from the cut do not shift the cut.
Both priors were chosen on generated tasks, the product sets and seven tables of titles."""
SLIP = 0.01
"""The chance that an answer is wrong, however plain the pair."""
FURTHEST = 14.0
"""Log odds beyond this, either way, move as far as those at it."""
_GRID = np.linspace(-12, 12, 97), np.linspace(-3 * SLOPE, 2 * SLOPE, 11)
_STEP = 0.25


class Recalibration(Typed):
    shift: float
    below: float
    above: float

    def corrected(self, log_odds: Floats) -> Floats:
        near = log_odds.clip(-FURTHEST, FURTHEST)
        return log_odds + self.shift + near * np.where(near < 0, self.below, self.above)


def fit(log_odds: Floats, target: Floats) -> Recalibration:
    """The posterior means, by summing over a grid. Given the shift, the two slopes are independent."""
    shifts, log_slopes = _GRID
    slopes = np.expm1(log_slopes)
    prior = sum(share / spread * np.exp(-((shifts / spread) ** 2) / 2) for spread, share in SHIFTS.items())
    steps = np.round(log_odds.clip(-FURTHEST, FURTHEST) / _STEP)
    log_posterior, sides = np.log(prior), []
    for side in (steps < 0, steps >= 0):
        seen, which = np.unique(steps[side], return_inverse=True)
        matches, others = (np.bincount(which, count[side], len(seen)) for count in (target, 1 - target))
        p = expit(shifts[:, None, None] + (1 + slopes[:, None]) * seen * _STEP)
        # Most pairs are plain non-matches, and a slip seldom lands on any one of them.
        p = SLIP / 4 + (1 - 1.25 * SLIP) * p
        joint = np.log(p) @ matches + np.log1p(-p) @ others - (log_slopes / SLOPE) ** 2 / 2
        log_posterior = log_posterior + np.logaddexp.reduce(joint, axis=1)
        sides.append(softmax(joint, axis=1) @ slopes)
    posterior = softmax(log_posterior)
    return Recalibration(shift=posterior @ shifts, below=posterior @ sides[0], above=posterior @ sides[1])
