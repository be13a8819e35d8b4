"""From each pair's own evidence to probabilities, given that candidates compete for the same records.

A record's first partner is cheap and each further one costs a factor, `repeat`: near 0 in a file without duplicates.
The share of records with a partner and both factors are estimated by EM, with belief propagation as the E step.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, lambertw

from erl_core.domain.stages import Floats, Mask, Pairs, Rows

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
    in_part: bool = False
    """The rows below `a` and `b` are a part of the files. Later rows are their rivals, and count in no estimate."""

    def counted(self, side: int) -> int | None:
        return int((self.a, self.b)[side]) if self.in_part else None

    def of_part(self, pairs: Pairs, side: int) -> Mask | slice:
        return (pairs.a, pairs.b)[side] < (self.a, self.b)[side] if self.in_part else slice(None)


@dataclass(frozen=True, eq=False)
class Beliefs:
    log_odds: Floats
    any_partner: Floats
    """For each pair, the probability that its A record has a partner."""
    shares: tuple[float, float]
    """The shares of A and of B that have a partner."""


def compete(pairs: Pairs, evidence: Floats, sizes: Sizes, known: tuple[int, float] | None = None) -> Beliefs:
    """`evidence` is each pair's log likelihood ratio. `known` is a side, 0 for A, and its share with a partner."""
    a, b = _Side(pairs.a, sizes.a, sizes.counted(0)), _Side(pairs.b, sizes.b, sizes.counted(1))
    own = sizes.of_part(pairs, 0)
    evidence = np.minimum(evidence, EXTREME + np.log(sizes.pairs) + np.log1p(np.maximum(evidence, 0)))
    ratio = np.exp(evidence.astype(np.float64))
    prior = 0.5 * min(sizes.a, sizes.b) / sizes.pairs
    for turn in range(ROUNDS):
        a.listen(prior * ratio * b.room)
        b.listen(prior * ratio * a.room)
        odds = prior * ratio * a.room * b.room
        links = float((odds / (1 + odds))[own].sum())
        cleaner = None if sizes.one_file else a if a.linked.sum() > b.linked.sum() else b
        a.update(links, a is cleaner)
        b.update(links, b is cleaner)
        before, prior = prior, (links + 0.1) / sizes.pairs / (a.mean_room * b.mean_room)
        if known is not None:
            side = (a, b)[known[0]]
            doubt = float(side.linked @ (1 - side.linked))
            prior = before * np.exp(np.clip((known[1] * side.size - side.linked.sum()) / (doubt + 1), -1.5, 1.5))
        if turn > 3 and abs(np.log(prior / before)) < 0.003 and max(a.moved, b.moved) < 0.01:
            break
    log_odds = np.log(np.maximum(odds, 1e-300))
    return Beliefs(log_odds, a.any_partner[pairs.a], (float(a.linked.sum() / sizes.a), float(b.linked.sum() / sizes.b)))


def stand_alone(pairs: Pairs, evidence: Floats, sizes: Sizes) -> Beliefs:
    """Within one file a record may have any number of partners, so only the share of matches is estimated."""
    prior = np.log(0.5 * sizes.a / sizes.pairs)
    for _ in range(ROUNDS):
        before, prior = prior, np.log((expit(evidence + prior)[sizes.of_part(pairs, 0)].sum() + 0.1) / sizes.pairs)
        if abs(prior - before) < 0.003:
            break
    log_odds = evidence + prior
    linked = -np.expm1(-np.bincount(pairs.a, np.logaddexp(0, log_odds), 1))
    return Beliefs(log_odds, linked[pairs.a], (float(linked[: sizes.counted(0)].sum() / sizes.a),) * 2)


class _Side:
    """The records of one file."""

    def __init__(self, rows: Rows, size: float, counted: int | None) -> None:
        self.rows, self.size, self.counted = rows.astype(np.intp), size, counted
        self.repeat, self.mean_room, self.moved = 0.05, 1.0, 0.0
        self.room = np.ones(len(rows))
        """For each pair, the factor by which the record's other candidates lower its odds."""

    def listen(self, odds: Floats) -> None:
        pull = np.log1p(self.repeat * odds)
        total = np.bincount(self.rows, pull, 1)
        others = np.maximum(total[self.rows] - pull, 0)
        self.room = self.repeat / (self.repeat - (1 - self.repeat) * np.expm1(-others))
        taken = np.expm1(np.minimum(total, 500))
        self.any_partner = taken / (self.repeat + taken)
        self.linked = self.any_partner[: self.counted]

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
        self.mean_room = 1 - share + share * repeat


def _poisson_rate(mean: float) -> float:
    """The rate at which a Poisson count that is not zero has this mean. Lambert's W loses its digits near 1."""
    return 2 * (mean - 1) if mean < 1.001 else mean + float(lambertw(-mean * np.exp(-mean)).real)
