"""What labels add: a second model that starts from the label-free odds and learns how far they are off."""

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, Pairs, State
from erl_core.linkage.scoring import features
from erl_core.linkage.scoring.logistic import fit_logistic


def fit(pairs: Pairs, outcomes: pd.DataFrame, evidence: Floats, log_odds: Floats, target: Floats, seed: int) -> State:
    known = ~np.isnan(target)
    state = features.scaling(outcomes, features.measures(outcomes), np.ones(len(outcomes)))
    matrix = features.centred(state, outcomes[known])
    return state | {"weights": fit_logistic(matrix, target[known], np.ones(matrix.shape[1]), log_odds[known])}


def corrected(state: State, pairs: Pairs, outcomes: pd.DataFrame, evidence: Floats, log_odds: Floats) -> Floats:
    return log_odds + features.centred(state, outcomes) @ state["weights"]
