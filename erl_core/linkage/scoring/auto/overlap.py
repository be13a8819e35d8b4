"""A check on the share of records with a partner, which needs no calibrated score.

For a record that has a partner, the best of its other candidates is a draw of the best that chance offers. A record
without one has such a draw as its top score. So if half of the runners-up lie below some score, and a tenth of all top
scores do, a fifth of the records have no partner. This is Storey's estimator of the share of true null hypotheses.
"""

import numpy as np

from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.linkage.blocks import ranks
from erl_core.linkage.scoring.auto.competition import Beliefs, Sizes, compete

QUANTILES = np.array([0.3, 0.5, 0.7, 0.85, 0.95])
FEWEST = 20
MOST = 0.985


def compete_checked(pairs: Pairs, evidence: Floats, sizes: Sizes) -> Beliefs:
    """Competition, run again at another share of partners if the runners-up contradict the share that it found."""
    beliefs = compete(pairs, evidence, sizes)
    believed = beliefs.log_odds > 0
    # The candidates of a sample of A lie all over B.
    checked = [
        checked_share(pairs.a, evidence, believed, sizes.a, beliefs.shares[0]),
        checked_share(pairs.b, evidence, believed, sizes.b / sizes.share, beliefs.shares[1] * sizes.share)
        / sizes.share,
    ]
    change = np.divide(checked, np.maximum(beliefs.shares, 1e-9))
    # Duplicates that were not recognised pass for runners-up, so it takes both sides to lower the share.
    side = int(np.argmax(change))
    return beliefs if abs(change[side] - 1) < 0.01 else compete(pairs, evidence, sizes, (side, checked[side]))


def checked_share(rows: Rows, score: Floats, believed: Mask, size: float, share: float) -> float:
    """The `share` of the `size` records if the runners-up bear it out, and otherwise the share that they suggest."""
    sure = np.unique(rows[believed])
    if len(sure) < FEWEST:
        return share
    first = ranks(rows, score) == 0
    runner_up = np.full(sure.max() + 1, -np.inf)
    rest = ~first & ~believed & (rows < len(runner_up))
    np.maximum.at(runner_up, rows[rest], score[rest])
    cuts = np.quantile(runner_up[sure], QUANTILES, method="lower")
    below = (runner_up[sure, None] <= cuts).mean(axis=0)
    low_tops = np.maximum(1 - (score[first, None] > cuts).sum(axis=0) / size, 1 / size)
    without = low_tops / below
    error = np.sqrt(without**2 * (1 - below) / below / len(sure) + low_tops * (1 - low_tops) / size / below**2)
    # Partners that score as low as chance make every cut too cautious, so the boldest safe bound is the best.
    least = float(np.max(1 - without - 2 * error))
    if share < least:
        return max(min(least, MOST), share)
    if share > np.max((1 - without + 2 * error)[error <= 2 * error.min() + 0.03]):
        return max(least, 0.5 / size)
    return share
