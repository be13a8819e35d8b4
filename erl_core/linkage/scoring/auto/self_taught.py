"""Evidence for free text, from a logistic model that teaches itself.

It first learns to rank, from the clearest mutual best pairs and their rivals. It then learns the odds, from its own
beliefs after competition. The odds alone would drift: a model that doubts the harder matches learns to doubt them more.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from erl_core.domain.stages import Floats, Mask, Pairs, State
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.comparison.default import column, field_and_measure
from erl_core.linkage.comparison.texts import WHOLE
from erl_core.linkage.scoring.auto import features
from erl_core.linkage.scoring.auto.competition import Sizes
from erl_core.linkage.scoring.auto.logistic import fit_logistic
from erl_core.linkage.scoring.auto.overlap import compete_checked
from erl_core.linkage.threads import chunks

RANKING_ROUNDS, ODDS_ROUNDS = 2, 2
COSINE = [column(WHOLE, "trigrams cosine"), "plain"]
FIRST_COSINE, FIRST_CODES = (16.0, 0.2), (12.0, 0.8)
"""The first belief is in the cosine of whole records and in equal codes: each one's weight and neutral value."""
KEPT = 0.25
"""The share of that first belief in the cosine that later weights are shrunk towards."""
FEWEST = 8
"""With fewer clear matches than this there is nothing to learn from, and the first belief stands."""


def fit(pairs: Pairs, outcomes: pd.DataFrame, sizes: Sizes) -> State:
    measures = features.measures(outcomes)
    raw = features.raw(outcomes, measures)
    cosine, codes = measures.index(COSINE), [n for n, (_, form) in enumerate(measures) if form == "exact"]
    weights, prior = np.zeros((2, len(measures) + 1))
    centre: Floats = np.zeros(len(measures))
    weights[cosine], centre[cosine] = FIRST_COSINE
    weights[codes], centre[codes] = FIRST_CODES[0] / len(codes), FIRST_CODES[1]
    prior[cosine] = KEPT * weights[cosine]
    penalty = np.append(np.ones(len(measures)), 0.01)

    # Within one file a record's rivals may all be its duplicates, so there is no ranking to learn from them.
    ranking = 0 if sizes.one_file else RANKING_ROUNDS
    score = np.nan_to_num(raw[:, cosine]) if ranking else features.around(raw, centre) @ weights
    for turn in range(ranking + ODDS_ROUNDS):
        if turn < ranking:
            match, other = (mask.astype(float) for mask in _clear_cases(pairs, score))
        else:
            other = 1 - (match := expit(compete_checked(pairs, score, sizes).log_odds))
        if min(match.sum(), other.sum()) < FEWEST:
            break
        centre, used = features.centre_of(raw, match, other), match + other > 0
        matrix = features.around(raw, centre)
        weights = prior + fit_logistic(matrix[used], match[used], penalty, matrix[used] @ prior)
        weights[-1] -= np.log(match.sum() / other.sum())
        score = matrix @ weights
    return {"measures": measures, "centre": centre, "weights": weights}


def evidence(state: State, outcomes: pd.DataFrame) -> Floats:
    parts = chunks(len(outcomes), 50_000)
    return np.concatenate([features.centred(state, outcomes.iloc[rows]) @ state["weights"] for rows in parts])


def weights(state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Each pair's evidence by field."""
    terms = pd.DataFrame((features.centred(state, outcomes) * state["weights"])[:, :-1].T)
    return terms.groupby([field_and_measure(name)[0] for name, _ in state["measures"]], sort=False).sum().T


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
