"""A second model that starts from the label-free log odds, and learns from the labels how far they are off.

It models the chance of a match given the pair, so it does no harm that labelled pairs are chosen for being hard.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.odds import expit
from erl_core.domain.stages import Floats, Mask, Pairs, Rows, Scores, State
from erl_core.domain.threads import chunks
from erl_core.entities.components import components
from erl_core.linkage.scoring.auto.supervised import posterior
from erl_core.linkage.scoring.auto.supervised.basis import SURE, Basis
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks
from erl_core.linkage.scoring.auto.supervised.label_debiasing import debiased
from erl_core.linkage.scoring.auto.typed import Typed

CORRECTION, THRESHOLD = "supervised", "threshold"
MOST_PAIRS = 12_000
ALIKE = 0.3
"""The correlation between the errors on one record's pairs, by which many labels on one record count for less."""
BETWEEN_FILES = {0.15: 0.8, 0.5: 0.15, 1.2: 0.05}
"""The prior's spreads. Rivals for a partner keep a run on two files from being as far off as one on one file can be."""
HALF_TRUST = 5
"""With so many labelled entities half of the change is made, since the first few answers swing it widely."""
LOWEST_THRESHOLD, LOWEST_IN_ONE_FILE = 0.25, 0.35
"""Where even the best cut is often wrong, few links serve people better than the highest F1. All of these were chosen
on 21 public sets, by F1 after five and twenty answers."""


class Correction(Typed):
    basis: Basis
    weights: np.ndarray

    def log_odds(self, blocks: Blocks) -> Floats:
        result, rows = blocks.judged.log_odds.astype(float), np.flatnonzero(blocks.is_open)
        if len(rows):
            change = self.basis.times(self.weights, blocks, [rows[part] for part in chunks(len(rows), 8_000)])
            result[rows] = changed(result[rows], change)
        return result


@dataclass(frozen=True, eq=False)
class Learnt:
    """A correction, with the labelled pairs that narrow it."""

    correction: Correction
    x: Floats
    curvature: Floats
    spread: float
    trust: float
    """The share of the change that is made, to the log odds and to the threshold."""

    @classmethod
    def of(cls, labelled: Blocks, target: Floats, sample: Blocks, one_file: bool, seed: int) -> Self:
        """`target` is 1, 0 or NaN for each `labelled` pair. The `sample` is a fair one of all the cases."""
        log_odds = labelled.judged.log_odds
        target = debiased(labelled.case, log_odds, np.where(labelled.is_open, target, np.nan), one_file)
        rows = np.flatnonzero(~np.isnan(target) & labelled.is_open)
        start = log_odds[rows].clip(-SURE, SURE).astype(float)
        kept, weight = _weighted(labelled.case[rows], start, target[rows], seed)
        basis = Basis.of(sample, labelled, rows[kept], seed)
        x = basis.matrix(labelled, rows[kept])
        fitted = posterior.fit(
            x, start[kept], target[rows[kept]], weight, posterior.SPREADS if one_file else BETWEEN_FILES
        )
        entities = _entities(labelled.compared.pairs[rows], (target[rows] == 1) & one_file)
        trust = entities**2 / (entities**2 + HALF_TRUST**2)
        return cls(Correction(basis=basis, weights=trust * fitted.mean), x, fitted.curvature, fitted.spread, trust)

    def threshold(self, case: Rows, log_odds: Floats, one_file: bool) -> float:
        """For the corrected log odds of a fair sample of the cases."""
        return round(Scores.threshold + self.trust * (best_threshold(case, log_odds, one_file) - Scores.threshold), 2)


def changed(log_odds: Floats, change: Floats) -> Floats:
    """What a pair had beyond being sure fades as the change takes it towards doubt."""
    start = log_odds.clip(-SURE, SURE)
    return start + change + (log_odds - start) * (1 + change * start / SURE**2).clip(0, 1) ** 2


def taught(state: State, labelled: Blocks, target: Floats, sample: Blocks, one_file: bool, seed: int) -> State:
    """The state with what the labels add, and with the threshold that then suits the `sample` of the cases."""
    rows = np.flatnonzero(np.isin(labelled.case, labelled.case[~np.isnan(target) & labelled.is_open]))
    if not len(rows):
        return state
    learnt = Learnt.of(labelled[rows], target[rows], sample, one_file, seed)
    threshold = learnt.threshold(sample.case, learnt.correction.log_odds(sample), one_file)
    return state | {CORRECTION: learnt.correction.model_dump(), THRESHOLD: threshold}


def corrected(state: State, blocks: Blocks) -> Floats:
    if CORRECTION not in state:
        return blocks.judged.log_odds.astype(float)
    return Correction.model_validate(state[CORRECTION]).log_odds(blocks)


def threshold_of(state: State) -> float:
    return state.get(THRESHOLD, Scores.threshold)


def best_threshold(case: Rows, log_odds: Floats, one_file: bool = False) -> float:
    """With honest probabilities, F1 is highest at a cut of half of itself. In one file every pair counts."""
    best = total = expit(log_odds)
    if not one_file:
        by_case = pd.Series(best).groupby(case)
        best, total = by_case.max().to_numpy(), by_case.sum().clip(upper=1).to_numpy()
    half_f1 = np.sort(best)[::-1].cumsum() / (np.arange(1, len(best) + 1) + total.sum())
    return round(float(half_f1.max(initial=LOWEST_IN_ONE_FILE if one_file else LOWEST_THRESHOLD)), 2)


def _entities(pairs: Pairs, joined: Mask) -> int:
    """How many different things the cases are. The members of one large cluster are all one example."""
    records, ends = np.unique(np.append(pairs.a, pairs.b), return_inverse=True)
    pairs = Pairs(*np.split(ends, 2))
    return len(np.unique(components(len(records), pairs[joined])[pairs.a]))


def _weighted(case: Rows, log_odds: Floats, target: Floats, seed: int) -> tuple[Rows, Floats]:
    """The labels to fit on, and their weights. Of too many, those that surprise nobody are thinned most."""
    surprise = np.abs(target - expit(log_odds))
    weight = 1 / (1 + ALIKE * (np.bincount(case, surprise)[case] - surprise))
    if len(case) <= MOST_PAIRS:
        return np.arange(len(case)), weight
    chance = np.sqrt(surprise) + 0.02
    chance = (chance * MOST_PAIRS / chance.sum()).clip(max=1)
    kept = np.flatnonzero(np.random.default_rng(seed).random(len(case)) < chance)
    return kept, (weight / chance)[kept]
