"""Evidence for the free text of two files, from a logistic model that teaches itself.

It first learns to rank, from the clearest mutual best pairs and their rivals. It then learns the odds, from its own
beliefs after competition. The odds alone would drift: a model that doubts the harder matches learns to doubt them more.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, Mask, Pairs
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.comparison.default import column, field_and_measure
from erl_core.linkage.comparison.outcomes import Table
from erl_core.linkage.comparison.texts import WHOLE
from erl_core.linkage.scoring.auto import features
from erl_core.linkage.scoring.auto.competition import Sizes
from erl_core.linkage.scoring.auto.logistic import fit_logistic
from erl_core.linkage.scoring.auto.overlap import compete_checked

RANKING_ROUNDS, ODDS_ROUNDS = 2, 2
COSINE = [column(WHOLE, "trigrams cosine"), "plain"], 4.0
"""The one weight that is shrunk towards something other than 0."""
FEWEST = 8
"""With fewer clear matches than this there is nothing to learn from."""
MOST_PAIRS = 30_000


class SelfTaught(features.Measured):
    weights: np.ndarray

    def evidence(self, outcomes: Table) -> Floats:
        return self.matrix(outcomes) @ self.weights

    def by_field(self, outcomes: Table) -> pd.DataFrame:
        terms = pd.DataFrame((self.matrix(outcomes) * self.weights)[:, :-1].T)
        return terms.groupby([field_and_measure(name)[0] for name, _ in self.measures], sort=False).sum().T


def fit(pairs: Pairs, outcomes: pd.DataFrame, look: Floats, sizes: Sizes) -> SelfTaught | None:
    """Starts from the first round's view of each pair, its `look`."""
    share = min(MOST_PAIRS / sizes.pairs, 1)
    sizes = replace(sizes, a=sizes.a * share, b=sizes.b * share, pairs=sizes.pairs * share, share=sizes.share * share)
    pairs, outcomes, score = pairs[:MOST_PAIRS], outcomes.iloc[:MOST_PAIRS], look[:MOST_PAIRS]
    measures = features.measures(outcomes)
    raw, fitted = features.raw(outcomes, measures), None
    prior, penalty = np.zeros(len(measures) + 1), np.append(np.ones(len(measures)), 0.01)
    prior[measures.index(COSINE[0])] = COSINE[1]

    for turn in range(RANKING_ROUNDS + ODDS_ROUNDS):
        if turn < RANKING_ROUNDS:
            match, other = (mask.astype(float) for mask in _clear_cases(pairs, score))
        else:
            other = 1 - (match := compete_checked(pairs, score, sizes).probability)
        if min(match.sum(), other.sum()) < FEWEST:
            break
        centre, used = features.centre_of(raw, match, other), match + other > 0
        matrix = features.around(raw, centre)
        start = fitted and fitted.weights - prior
        weights = prior + fit_logistic(matrix[used], match[used], penalty, matrix[used] @ prior, start)
        weights[-1] -= np.log(match.sum() / other.sum())
        fitted, score = SelfTaught(measures=measures, centre=centre, weights=weights), matrix @ weights
    return fitted


def _clear_cases(pairs: Pairs, score: Floats) -> tuple[Mask, Mask]:
    """The better half of the mutual best pairs, and those of their rivals that can be taken for non-matches."""
    by_a, by_b = (best_rival(rows, score, -np.inf) for rows in (pairs.a, pairs.b))
    mutual = (score >= by_a) & (score >= by_b)
    if not mutual.any():
        return mutual, mutual
    rival = np.minimum(by_a, np.where(np.isfinite(by_b), by_b, by_a))
    clarity = 2 * score - np.maximum(rival, score.min())
    match = mutual & (clarity >= np.median(clarity[mutual]))
    low = score < np.quantile(score[match], 0.02)
    rivals = [np.isin(rows, rows[match]) & ~mutual for rows in (pairs.a, pairs.b)]
    # A close rival is either a duplicate or the best lesson there is. The file with fewer is taken to have none.
    return match, (rivals[0] | rivals[1]) & low | min(rivals, key=lambda side: (side & ~low).sum())
