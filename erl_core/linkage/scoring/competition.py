"""From each pair's own evidence to probabilities, given that candidates compete for the same records.

A record's first partner is cheap and each further one costs a factor, `repeat`: near 0 in a file without duplicates.
The share of records with a partner and both factors are estimated by EM, with belief propagation as the E step.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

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


@dataclass(frozen=True, eq=False)
class Beliefs:
    log_odds: Floats
    any_partner: Floats
    """For each pair, the probability that its A record has a partner."""
    share_with_partner: float
    partners_each: float
    """The mean number of partners of an A record that has any."""


def compete(pairs: Pairs, evidence: Floats, sizes: Sizes, share: float | None = None) -> Beliefs:
    """`evidence` is each pair's log likelihood ratio. The share of A with a partner is estimated unless given."""
    a, b = _Side(pairs.a, sizes.a), _Side(pairs.b, sizes.b)
    evidence = np.minimum(evidence, EXTREME + np.log(sizes.pairs) + np.log1p(np.maximum(evidence, 0)))
    ratio = np.exp(evidence.astype(np.float64))
    prior = 0.5 * min(sizes.a, sizes.b) / sizes.pairs
    for turn in range(ROUNDS):
        a.listen(prior * ratio * b.room)
        b.listen(prior * ratio * a.room)
        odds = prior * ratio * a.room * b.room
        links = float((odds / (1 + odds)).sum())
        a.update(links)
        b.update(links)
        before, prior = prior, (links + 0.1) / sizes.pairs / (a.mean_room * b.mean_room)
        if share is not None:
            doubt = float(a.linked @ (1 - a.linked))
            prior = before * np.exp(np.clip((share * sizes.a - a.linked.sum()) / (doubt + 1), -1.5, 1.5))
        if turn > 3 and abs(np.log(prior / before)) < 0.003 and max(a.moved, b.moved) < 0.01:
            break
    log_odds = np.log(np.maximum(odds, 1e-300))
    return Beliefs(log_odds, a.linked[pairs.a], float(a.linked.sum() / sizes.a), a.each)


def stand_alone(pairs: Pairs, evidence: Floats, sizes: Sizes) -> Beliefs:
    """Within one file a record may have any number of partners, so only the share of matches is estimated."""
    prior = np.log(0.5 * sizes.a / sizes.pairs)
    for _ in range(ROUNDS):
        before, prior = prior, np.log((expit(evidence + prior).sum() + 0.1) / sizes.pairs)
        if abs(prior - before) < 0.003:
            break
    log_odds = evidence + prior
    linked = -np.expm1(-np.bincount(pairs.a, np.logaddexp(0, log_odds), 1))
    each = float(expit(log_odds).sum() / max(linked.sum(), 1e-9))
    return Beliefs(log_odds, linked[pairs.a], float(linked.sum() / sizes.a), each)


class _Side:
    """The records of one file."""

    def __init__(self, rows: Rows, size: float) -> None:
        self.rows, self.size = rows.astype(np.intp), size
        self.repeat, self.mean_room, self.each, self.moved = 0.05, 1.0, 1.0, 0.0
        self.room = np.ones(len(rows))
        """For each pair, the factor by which the record's other candidates lower its odds."""

    def listen(self, odds: Floats) -> None:
        pull = np.log1p(self.repeat * odds)
        total = np.bincount(self.rows, pull, 1)
        others = np.maximum(total[self.rows] - pull, 0)
        self.room = self.repeat / (self.repeat - (1 - self.repeat) * np.expm1(-others))
        taken = np.expm1(np.minimum(total, 500))
        self.linked = taken / (self.repeat + taken)

    def update(self, links: float) -> None:
        """Fit the share with a partner, and a Poisson number of partners for those that have any."""
        linked = float(self.linked.sum())
        share = float(np.clip(linked / self.size, 1e-9, 1 - LEAST_FREE))
        self.each = max(links / max(linked, 1e-9), 1.0)
        mean = (max(links, linked) + 1.01) / (linked + 1)
        rate = brentq(lambda rate: rate / -np.expm1(-rate) - mean, 1e-12, mean + 1)
        repeat = float(np.clip(np.expm1(min(rate, 50)) * (1 - share) / share, LEAST_REPEAT, 1))
        self.moved, self.repeat = abs(np.log(repeat / self.repeat)), repeat
        self.mean_room = 1 - share + share * repeat
