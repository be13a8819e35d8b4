"""From each pair's own evidence to probabilities, given that candidates compete for the same records.

A record's first partner is cheap and each further one costs a factor, `repeat`: near 0 in a file without duplicates.
The share of records with a partner and both factors are estimated by EM, with belief propagation as the E step.
"""

import math
from dataclasses import dataclass

import numpy as np

from erl_core.domain.odds import expit
from erl_core.domain.stages import Floats, Pairs, Rows

ROUNDS = 40
LEAST_FREE = 0.02
"""However well two files overlap, so many records are expected to have no partner."""
LEAST_REPEAT = 1e-4
EXTREME = 40.0
"""Log odds beyond this are certainty."""


@dataclass(frozen=True)
class Sizes:
    a: float
    b: float
    pairs: float
    """The number of pairs against which the evidence was measured: all of A × B, or only the candidates."""
    one_file: bool = False
    share: float = 1.0
    """The share of the files that `a` and `b` are, when the pairs are those of a sample."""


@dataclass(frozen=True, eq=False)
class Beliefs:
    log_odds: Floats
    any_partner: Floats
    """For each pair, the probability that its A record has a partner."""
    shares: tuple[float, float]
    """The shares of A and of B that have a partner."""
    prior: float
    """Added to the evidence, it gives the log odds of a pair without rivals."""
    repeats: tuple[float, float] = (1.0, 1.0)

    @property
    def probability(self) -> Floats:
        return expit(self.log_odds)


def compete(
    pairs: Pairs, evidence: Floats, sizes: Sizes, known: tuple[int, float] | None = None, as_odds: bool = False
) -> Beliefs:
    """`evidence` is each pair's log likelihood ratio or, `as_odds`, its log odds, which leaves no share to estimate.

    `known` is a side, 0 for A, and its share with a partner.
    """
    a, b = _Side(pairs.a, sizes.a), _Side(pairs.b, sizes.b)
    evidence = np.minimum(evidence, EXTREME + np.log(sizes.pairs) + np.log1p(np.maximum(evidence, 0)))
    ratio = np.exp(evidence.astype(np.float64))
    prior = 1.0 if as_odds else 0.5 * min(sizes.a, sizes.b) / sizes.pairs
    for turn in range(ROUNDS):
        a.receive(prior * ratio * b.message)
        b.receive(prior * ratio * a.message)
        odds, repeats = prior * ratio * a.message * b.message, (a.repeat, b.repeat)
        links = float((odds / (1 + odds)).sum())
        cleaner = None if sizes.one_file else a if a.linked.sum() > b.linked.sum() else b
        a.update(links, a is cleaner)
        b.update(links, b is cleaner)
        before, prior = prior, prior if as_odds else (links + 0.1) / sizes.pairs / (a.mean_message * b.mean_message)
        if known is not None:
            side = (a, b)[known[0]]
            doubt = float(side.linked @ (1 - side.linked))
            prior = before * np.exp(np.clip((known[1] * side.size - side.linked.sum()) / (doubt + 1), -1.5, 1.5))
        if turn > 3 and abs(np.log(prior / before)) < 0.003 and max(a.moved, b.moved) < 0.01:
            break
    shares = float(a.linked.sum() / sizes.a), float(b.linked.sum() / sizes.b)
    return Beliefs(np.log(np.maximum(odds, 1e-300)), a.linked[pairs.a], shares, float(np.log(before)), repeats)


def stand_alone(pairs: Pairs, evidence: Floats, sizes: Sizes) -> Beliefs:
    """Within one file a record may have any number of partners, so only the share of matches is estimated."""
    prior = np.log(0.5 * sizes.a / sizes.pairs)
    for _ in range(ROUNDS):
        before, prior = prior, np.log((expit(evidence + prior).sum() + 0.1) / sizes.pairs)
        if abs(prior - before) < 0.003:
            break
    log_odds = evidence + prior
    linked = -np.expm1(-np.bincount(pairs.a, np.logaddexp(0, log_odds), 1))
    return Beliefs(log_odds, linked[pairs.a], (float(linked.sum() / sizes.a),) * 2, float(prior))


def message(rows: Rows, odds: Floats, repeat: float) -> tuple[Floats, Floats]:
    """The factor by which each pair's rivals for its record lower its odds, and each record's chance of a partner.

    With S = Π (1 + repeat × odds) − 1 over the other pairs, the factor is (repeat + repeat × S) / (repeat + S).
    """
    terms = np.log1p(repeat * odds)
    total = np.bincount(rows, terms, 1)
    others = np.maximum(total[rows] - terms, 0)
    taken = np.expm1(np.minimum(total, 500))
    return repeat / (repeat - (1 - repeat) * np.expm1(-others)), taken / (repeat + taken)


class _Side:
    """The records of one file."""

    def __init__(self, rows: Rows, size: float) -> None:
        self.rows, self.size = rows.astype(np.intp), size
        self.repeat, self.mean_message, self.moved = 0.05, 1.0, 0.0
        self.message: Floats = np.ones(len(rows))

    def receive(self, odds: Floats) -> None:
        self.message, self.linked = message(self.rows, odds, self.repeat)

    def update(self, links: float, cleaner: bool) -> None:
        """Fit the share with a partner, and a Poisson number of partners for those that have any.

        Records that merely look alike pass for repeats, and would then make further repeats cheap. So on the side with
        fewer of them, a repeat stays less likely than it has been seen to be.
        """
        linked = float(self.linked.sum())
        share = float(np.clip(linked / self.size, 1e-9, 1 - LEAST_FREE))
        mean = (max(links, linked) + 1.01) / (linked + 1)
        rate = _poisson_rate(mean)
        most = min((mean - 1) / 2, 1) if cleaner else 1
        repeat = max(min(float(np.expm1(min(rate, 50))) * (1 - share) / share, most), LEAST_REPEAT)
        self.moved, self.repeat = abs(np.log(repeat / self.repeat)), repeat
        self.mean_message = 1 - share + share * repeat


def _poisson_rate(mean: float) -> float:
    """The rate at which a Poisson count that is not zero has this mean. By Newton's method, from above."""
    rate = min(2 * (mean - 1), mean)
    for _ in range(6):
        rate -= (rate + mean * math.expm1(-rate)) / (1 - mean * math.exp(-rate))
    return rate
