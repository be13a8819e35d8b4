"""What labels add: a second model that starts from the label-free odds and learns how far they are off.

It models the chance of a match given the pair, so it does no harm that labelled pairs are chosen for being hard.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from erl_core.domain.stages import Compared, Floats, Mask, Rows, State
from erl_core.linkage.scoring.auto import features, trees
from erl_core.linkage.scoring.auto.logistic import fit_logistic
from erl_core.linkage.threads import chunks, in_threads

Standing = Callable[[Rows], Floats]
"""For some of the pairs, a few columns on how they stand against their rivals."""

LOWEST, HIGHEST = -9.0, 18.0
"""Pairs with log odds outside these are left as they are. Look-alikes score high, so the range is lopsided."""
PENALTY = 10.0
HALF_TRUST = 15
"""With so many labelled cases in doubt, half of the correction is applied. Ten labels then change next to nothing."""
FEWEST_FOR_TREES = 15
MOST_PAIRS = 20_000


class Correction(features.Measured):
    weights: np.ndarray
    trees: list[State]
    trust: float

    def corrected(self, outcomes: pd.DataFrame, standing: Standing, log_odds: Floats) -> Floats:
        doubtful = np.flatnonzero(in_doubt(log_odds))
        stand, result = standing(doubtful), log_odds.copy()

        def change(part: slice) -> Floats:
            matrix = np.column_stack([stand[part], self.matrix(outcomes.iloc[doubtful[part]])])
            return matrix @ self.weights + trees.change(self.trees, matrix)

        result[doubtful] += self.trust * np.concatenate(list(in_threads(change, chunks(len(doubtful), 20_000))))
        return result


def fit(compared: Compared, standing: Standing, log_odds: Floats, target: Floats, seed: int) -> Correction | None:
    """None if no label is on a pair that could be in doubt."""
    known = np.flatnonzero(~np.isnan(target) & in_doubt(log_odds))
    if not len(known):
        return None
    known = np.sort(np.random.default_rng(seed).permutation(known)[:MOST_PAIRS])
    measures, target, start = features.measures(compared.outcomes), target[known], log_odds[known]
    raw = features.raw(compared.outcomes.iloc[known], measures)
    centre = features.centre_of(raw, target, 1 - target)
    matrix = np.column_stack([standing(known), features.around(raw, centre)])
    weights = fit_logistic(matrix, target, np.full(matrix.shape[1], PENALTY), start)
    cases = len(np.unique(compared.pairs.a[known]))
    grown = trees.fit(matrix, target, start + matrix @ weights, seed) if cases >= FEWEST_FOR_TREES else []
    trust = cases**2 / (cases**2 + HALF_TRUST**2)
    return Correction(measures=measures, centre=centre, weights=weights, trees=grown, trust=trust)


def in_doubt(log_odds: Floats) -> Mask:
    return (log_odds > LOWEST) & (log_odds < HIGHEST)
