"""Between probabilities and log odds. SciPy's own take a twentieth of a small run to import, and are slower."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


@np.errstate(over="ignore")
def expit(log_odds: ArrayLike) -> Any:
    return 1 / (1 + np.exp(np.negative(log_odds)))


@np.errstate(divide="ignore")
def logit(probability: ArrayLike) -> Any:
    return np.log(probability) - np.log1p(np.negative(probability))


def softmax(logs: ArrayLike) -> Any:
    """Along the first axis."""
    return np.exp(logs - np.logaddexp.reduce(logs))


@np.errstate(divide="ignore", invalid="ignore")
def divergence(found: Any, chance: Any) -> Any:
    """In nats for each trial: how far a share that was found is from its chance."""
    sides = (found, chance), (1 - found, 1 - chance)
    return sum(np.where(p > 0, p * np.log(np.divide(p, q)), 0) for p, q in sides)
