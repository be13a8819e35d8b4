"""Evidence for free text, from a logistic model that teaches itself."""

import numpy as np
import pandas as pd
from scipy.special import expit

from erl_core.domain.stages import Floats, Pairs, State
from erl_core.linkage.comparison.default import column, field_and_measure
from erl_core.linkage.comparison.texts import WHOLE
from erl_core.linkage.scoring import features
from erl_core.linkage.scoring.competition import Sizes, compete, stand_alone
from erl_core.linkage.scoring.logistic import fit_logistic


def fit(pairs: Pairs, outcomes: pd.DataFrame, sizes: Sizes, one_file: bool) -> State:
    cosine = np.nan_to_num(outcomes[column(WHOLE, "trigrams cosine")].to_numpy())
    believe = stand_alone if one_file else compete
    p = expit(believe(pairs, 15 * (cosine - 0.3), sizes).log_odds)
    state = features.scaling(outcomes, features.measures(outcomes), p)
    matrix = features.centred(state, outcomes)
    for _ in range(1):
        weights = fit_logistic(matrix, p, np.append(np.ones(matrix.shape[1] - 1), 0.01))
        weights[-1] -= np.log((p.sum() + 1) / (len(p) - p.sum() + 1))
        p = expit(believe(pairs, matrix @ weights, sizes).log_odds)
    return state | {"weights": weights}


def evidence(state: State, outcomes: pd.DataFrame) -> Floats:
    return features.centred(state, outcomes) @ state["weights"]


def weights(state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Each pair's evidence by field."""
    terms = pd.DataFrame((features.centred(state, outcomes) * state["weights"])[:, :-1].T)
    return terms.groupby([field_and_measure(name)[0] for name in state["measures"]], sort=False).sum().T
