"""What labels add: a second model that starts from the label-free odds and learns how far they are off.

It models the chance of a match given the pair, so it does no harm that labelled pairs are chosen for being hard.
"""

import numpy as np
from scipy.special import expit

from erl_core.domain.stages import Compared, Floats, Mask, Rows, State
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.scoring.auto import features, trees
from erl_core.linkage.scoring.auto.logistic import fit_logistic
from erl_core.linkage.threads import chunks, in_threads

LOWEST, HIGHEST = -9.0, 18.0
"""Pairs with log odds outside these are left as they are. Look-alikes score high, so the range is lopsided."""
PENALTY = 10.0
HALF_TRUST = 15
"""With so many labelled cases in doubt, half of the correction is applied. Ten labels then change next to nothing."""
FEWEST_FOR_TREES = 30
MOST_PAIRS = 20_000


def fit(live: Compared, evidence: Floats, log_odds: Floats, target: Floats, seed: int) -> State | None:
    """None if no label is on a pair that could be in doubt."""
    known = np.flatnonzero(~np.isnan(target) & _in_doubt(log_odds))
    if not len(known):
        return None
    known = np.sort(np.random.default_rng(seed).permutation(known)[:MOST_PAIRS])
    measures, outcomes = features.measures(live.outcomes), live.outcomes.iloc[known]
    target, start = target[known], log_odds[known]
    centre = features.centre_of(features.raw(outcomes, measures), target, 1 - target)
    state: State = {"measures": measures, "centre": centre}
    matrix = np.column_stack([_standing(live, evidence, log_odds, known), features.centred(state, outcomes)])
    weights = fit_logistic(matrix, target, np.full(matrix.shape[1], PENALTY), start)
    cases = len(np.unique(live.pairs.a[known]))
    grown = trees.fit(matrix, target, start + matrix @ weights, seed) if cases >= FEWEST_FOR_TREES else []
    return state | {"weights": weights, "trees": grown, "trust": cases**2 / (cases**2 + HALF_TRUST**2)}


def corrected(state: State, live: Compared, evidence: Floats, log_odds: Floats) -> Floats:
    doubtful = np.flatnonzero(_in_doubt(log_odds))
    standing, result = _standing(live, evidence, log_odds, doubtful), log_odds.copy()

    def change(part: slice) -> Floats:
        matrix = np.column_stack([standing[part], features.centred(state, live.outcomes.iloc[doubtful[part]])])
        return matrix @ state["weights"] + trees.change(state["trees"], matrix)

    result[doubtful] += state["trust"] * np.concatenate(list(in_threads(change, chunks(len(doubtful), 20_000))))
    return result


def _in_doubt(log_odds: Floats) -> Mask:
    return (log_odds > LOWEST) & (log_odds < HIGHEST)


def _standing(live: Compared, evidence: Floats, log_odds: Floats, which: Rows) -> Floats:
    """How some pairs stand against their rivals, from each side: their margins, and the number of strong claims."""
    columns: list[Floats] = [log_odds[which] / 5]
    strength = expit(evidence - 2)
    for rows in (live.pairs.a, live.pairs.b):
        margin = np.clip(evidence - best_rival(rows, evidence, -np.inf), -10, 10)[which]
        claims = np.bincount(rows, strength, 1)[rows[which]]
        columns += [margin / 5, np.minimum(margin, 0) / 3, (margin >= 0) - 0.5, np.log1p(claims) - np.log(2)]
    return np.column_stack([*columns, (evidence - log_odds)[which].clip(-30, 30) / 10])
