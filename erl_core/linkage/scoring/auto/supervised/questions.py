"""The pairs whose answers would settle the most others.

The correction's posterior makes the pairs' log odds jointly normal. A question is worth the variance that its answer
would take from all doubtful pairs, and the next one is chosen as if it had been answered.
"""

from dataclasses import dataclass

import numpy as np

from erl_core.domain.odds import expit
from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.linkage.scoring.auto.supervised.basis import SURE
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks
from erl_core.linkage.scoring.auto.supervised.correction import Learnt

MOST_WEIGHED = 4_000
TYPICAL = 0.85
"""The pairs with more variance than this share of them are oddities, whose answers say little of the others."""
ALIKE = 0.75
"""A question stands for the pairs whose log odds have at least this correlation with its own."""
EXAMPLES = 2
ROUND, PROBED = 10, 2.5
"""In so many questions, one is on a link and one on a non-link that are surer than these log odds. Only such answers
show whether the run is about right, or has another idea of what is the same."""


@dataclass(frozen=True, eq=False)
class Chosen:
    row: int
    like_it: Rows
    """Of other records, the most alike first."""
    pairs: float
    """How many pairs of the sample it stands for."""
    worth: float


def choose(learnt: Learnt, sample: Blocks, askable: Mask, one_file: bool, count: int) -> list[Chosen]:
    """The most useful first. No two have a record in common, while there are others."""
    rows = np.flatnonzero(askable & sample.is_open & (one_file | (sample.margin > -2)))
    every = 1 + len(rows) // MOST_WEIGHED
    rows = rows[::every]
    if not len(rows):
        return []
    x, pairs = learnt.correction.basis.matrix(sample, rows), sample.compared.pairs[rows]
    log_odds = sample.judged.log_odds[rows].clip(-SURE, SURE) + x @ learnt.correction.weights
    # Once a run on one file proves about right, pairs far from its cut are no longer in doubt. Between files the
    # spread is always narrow, and would keep the questions too near the cut.
    prior = np.eye(x.shape[1]) / (learnt.spread**2 if one_file else 1)
    precision = (learnt.x.T * learnt.curvature) @ learnt.x + prior
    spread = x @ np.linalg.inv(np.linalg.cholesky(precision)).astype(np.float32).T
    variance = np.einsum("ij,ij->i", spread, spread)
    chance = expit(log_odds / np.sqrt(1 + np.pi * variance / 8))
    doubt = (chance * (1 - chance)).astype(np.float32)
    directions = spread / np.sqrt(variance)[:, None]
    appeal = np.where(variance <= np.quantile(variance, TYPICAL), 1.0, 0.1)
    # F1 counts no true negative, so of two pairs in equal doubt the likelier match matters more.
    at_stake = spread.T * (doubt**2 * np.sqrt(chance, dtype=np.float32)) @ spread
    pull, chosen = spread @ at_stake, []
    probes = {0: log_odds > PROBED, 1: log_odds < -PROBED}
    for turn in range(len(learnt.x), len(learnt.x) + min(count, len(rows))):
        worth = np.einsum("ij,ij->i", pull, spread) * doubt / (1 + doubt * variance)
        best = int(np.where(appeal > 0, worth * appeal * (1e-3 + probes.get(turn % ROUND, 1)), -np.inf).argmax())
        shared = _share_a_record(pairs, best, one_file)
        likeness = directions @ directions[best]
        like_it = _examples(pairs, np.where(shared, 0, likeness), one_file)
        stands_for = 1 + every * (int((likeness >= ALIKE).sum()) - 1)
        chosen.append(Chosen(int(rows[best]), rows[like_it], stands_for, float(every * worth[best])))
        appeal *= np.where(shared, 1e-3, 1)
        appeal[best] = 0
        # Conditioning on the answer shrinks every pair's spread along this one's: spread @ (I - shrink u u').
        shrink = np.float32(1 - 1 / np.sqrt(1 + doubt[best] * variance[best]))
        unit = spread[best] / np.sqrt(variance[best])
        along, towards = spread @ unit, at_stake @ unit
        pull -= np.outer(shrink * (2 - shrink) * along, towards)
        pull -= np.outer(shrink * (pull @ unit), unit)
        at_stake -= np.outer(shrink * unit, towards)
        at_stake -= np.outer(shrink * (at_stake @ unit), unit)
        spread -= np.outer(shrink * along, unit)
        variance = np.einsum("ij,ij->i", spread, spread)
    return chosen


def _share_a_record(pairs: Pairs, one: int, one_file: bool) -> Mask:
    same = (pairs.a == pairs.a[one]) | (pairs.b == pairs.b[one])
    return same | (one_file & ((pairs.a == pairs.b[one]) | (pairs.b == pairs.a[one])))


def _examples(pairs: Pairs, likeness: Floats, one_file: bool) -> list[int]:
    found: list[int] = []
    while len(found) < EXAMPLES and likeness.max() >= ALIKE:
        found.append(int(likeness.argmax()))
        likeness = np.where(_share_a_record(pairs, found[-1], one_file), 0, likeness)
    return found
