"""Bayesian logistic regression with an offset, for answers of which a few are wrong.

    P(answer is "same") = slip + (1 - 2 slip) * expit(offset + x @ w),   w ~ N(0, spread^2)

Most runs are nearly right and a few are far off, so the spread has a prior of its own. Each spread gets a Laplace
approximation, and counts by its evidence.
"""

from dataclasses import dataclass

import numpy as np

from erl_core.domain.odds import expit, softmax
from erl_core.domain.stages import Floats

Spreads = dict[float, float]
"""With their prior probabilities."""
SPREADS: Spreads = {0.25: 0.5, 1.0: 0.3, 2.5: 0.2}
SLIP, SLIP_ANSWERS = 0.03, 40
"""The share of wrong answers, as if it had been seen in so many. More answers show their own."""
ROUNDS = 25


@dataclass(frozen=True, eq=False)
class Posterior:
    mean: Floats
    curvature: Floats
    """For each answer, what it adds to the precision along its own row."""
    spread: float
    """How far off the answers show the run to be: the mean of the spreads."""


@dataclass(frozen=True, eq=False)
class _Answers:
    x: Floats
    offset: Floats
    target: Floats
    weight: Floats

    def chance(self, weights: Floats) -> Floats:
        return expit(self.offset + self.x @ weights.astype(self.x.dtype)).clip(1e-12, 1 - 1e-12)

    def loss(self, weights: Floats, spread: float, slip: float) -> float:
        same = slip + (1 - 2 * slip) * self.chance(weights)
        fits = self.weight @ (self.target * np.log(same) + (1 - self.target) * np.log1p(-same))
        return float(weights @ weights / (2 * spread**2) - fits)

    def slip(self, weights: Floats) -> float:
        """The likeliest share of wrong answers, by EM."""
        chance, slip = self.chance(weights), SLIP
        for _ in range(10):
            same = slip + (1 - 2 * slip) * chance
            wrong = slip * (self.target * (1 - chance) / same + (1 - self.target) * chance / (1 - same))
            slip = (SLIP * SLIP_ANSWERS + self.weight @ wrong) / (SLIP_ANSWERS + self.weight.sum())
        return slip

    def mode(self, weights: Floats, spread: float, slips: bool) -> tuple[Floats, float]:
        """From these weights by Fisher scoring, with the log evidence."""
        x, weight = self.x, self.weight
        for _ in range(ROUNDS):
            slip, chance = self.slip(weights) if slips else 0.0, self.chance(weights)
            same, rise = slip + (1 - 2 * slip) * chance, (1 - 2 * slip) * chance * (1 - chance)
            heed = weight * rise / (same * (1 - same))
            slope = x.T @ (heed * (same - self.target)).astype(x.dtype) + weights / spread**2
            rooted = x * np.sqrt(heed * rise).astype(x.dtype)[:, None]
            precision = rooted.T @ rooted + np.eye(len(weights)) / spread**2
            step, before = np.linalg.solve(precision, slope), self.loss(weights, spread, slip)
            while (loss := self.loss(weights - step, spread, slip)) > before and np.abs(step).max() > 1e-6:
                step /= 2
            weights = weights - step
            if before - loss < 0.005 + 2e-4 * loss:
                break
        return weights, -loss - np.linalg.slogdet(spread**2 * precision)[1] / 2


def fit(x: Floats, offset: Floats, target: Floats, weight: Floats, spreads: Spreads = SPREADS) -> Posterior:
    if not len(x):
        return Posterior(np.zeros(x.shape[1]), np.zeros(0), float(np.dot(list(spreads), list(spreads.values()))))
    # The weights lie in the span of the rows, so few answers make a small problem however many columns there are.
    span = np.linalg.qr(x.T.astype(float))[0] if len(x) < x.shape[1] else None
    answers = _Answers(x if span is None else x @ span, offset.astype(float), target, weight)
    believing, modes, evidence = np.zeros(min(x.shape)), [], []
    for spread, share in spreads.items():
        # All answers are believed at first: several that surprise in the same way are no slips.
        believing, _ = answers.mode(believing, spread, slips=False)
        mode, log_evidence = answers.mode(believing, spread, slips=True)
        modes.append(mode)
        evidence.append(log_evidence + np.log(share))
    shares = softmax(evidence)
    mean, typical = shares @ np.array(modes), float(shares @ list(spreads))
    chance = answers.chance(mean)
    return Posterior(mean if span is None else span @ mean, weight * chance * (1 - chance), typical)
