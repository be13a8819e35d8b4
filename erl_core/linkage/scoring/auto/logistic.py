"""Ridge logistic regression with soft targets and an offset, which scikit-learn does not offer."""

import numpy as np

from erl_core.domain.odds import expit
from erl_core.domain.stages import Floats


def fit_logistic(
    features: Floats, target: Floats, penalty: Floats, offset: Floats | float = 0.0, start: Floats | None = None
) -> Floats:
    """Newton's method. `penalty` is each weight's prior precision."""

    def loss(weights: Floats) -> float:
        log_odds = features @ weights + offset
        return float(np.logaddexp(0, log_odds).sum() - target @ log_odds + 0.5 * penalty @ weights**2)

    weights = np.zeros(features.shape[1]) if start is None else start
    now = loss(weights)
    for _ in range(50):
        p = expit(features @ weights + offset)
        slope = features.T @ (p - target) + penalty * weights
        step = np.linalg.solve((features.T * (p * (1 - p))) @ features + np.diag(penalty), slope)
        if slope @ step < 1e-3:
            break
        while (after := loss(weights - step)) > now and np.abs(step).max() > 1e-6:
            step /= 2
        weights, now = weights - step, after
    return weights
