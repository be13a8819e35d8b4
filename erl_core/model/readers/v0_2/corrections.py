"""What labels added: two recalibrations, a linear model with boosted trees, word weights, and a last recalibration.

Release 0.1.0 had only the linear model with its trees.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, Rows, State
from erl_core.domain.threads import chunks, in_threads
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.comparison.outcomes import Outcomes
from erl_core.linkage.scoring.auto.features import Measured
from erl_core.linkage.scoring.auto.model import COPY
from erl_core.linkage.scoring.auto.supervised.basis import meanings, word_places
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks

RivalColumns = Callable[[Rows], Floats]
"""For some of the pairs, a few columns on how they stand against their rivals."""

LOWEST, HIGHEST = -9.0, 18.0
"""Pairs with log odds outside these are left as they are."""
FURTHEST = 14.0
"""Log odds beyond this, either way, are recalibrated by as much as those at it."""
DEPTH = 8


class LinearWithTrees(Measured):
    weights: np.ndarray
    trees: list[State]
    trust: float

    def corrected(self, outcomes: pd.DataFrame, standing: RivalColumns, log_odds: Floats) -> Floats:
        doubtful = _in_doubt(log_odds)
        stand, result = standing(doubtful), log_odds.copy()

        def change(part: slice) -> Floats:
            matrix = np.column_stack([stand[part], self.matrix(outcomes.iloc[doubtful[part]])])
            narrow = matrix.astype(np.float32)
            return matrix @ self.weights + sum(tree["step"][_leaves(tree, narrow)] for tree in self.trees)

        result[doubtful] += self.trust * np.concatenate(list(in_threads(change, chunks(len(doubtful), 20_000))))
        return result


def corrected_as_then(state: State, blocks: Blocks) -> Floats:
    log_odds, outcomes = blocks.judged.log_odds.astype(float), blocks.compared.outcomes
    if "recalibration" in state:
        moved = _recalibrated(log_odds, **state["recalibration"])
        if "runners-up" in state:
            behind, best = _recalibrated(moved, **state["runners-up"]), best_rival(blocks.case, moved, -np.inf)
            moved = np.where(blocks.margin >= 0, moved, np.minimum(behind, best - 0.01))
        log_odds = np.where(log_odds == COPY, COPY, moved)
    if "correction" in state:
        log_odds = LinearWithTrees(**state["correction"]).corrected(outcomes, _standing(blocks, log_odds), log_odds)
    if words := state.get("telling words"):
        doubtful = _in_doubt(log_odds)
        places = word_places(words["words"], Outcomes(outcomes, doubtful))
        log_odds[doubtful] += np.append(words["weights"], 0)[places].sum(axis=1)
    if "held-out recalibration" in state:
        log_odds = _recalibrated(log_odds, **state["held-out recalibration"])
    return log_odds


def _recalibrated(log_odds: Floats, shift: float, below: float, above: float) -> Floats:
    near = log_odds.clip(-FURTHEST, FURTHEST)
    return log_odds + shift + near * np.where(near < 0, below, above)


def _standing(blocks: Blocks, log_odds: Floats) -> RivalColumns:
    margins = log_odds - best_rival(blocks.case, log_odds, -np.inf), blocks.judged.lead
    cosines = meanings(blocks)

    def standing(which: Rows) -> Floats:
        columns: list[Floats] = [log_odds[which] / 5]
        for margin in margins:
            near = margin[which].clip(-10, 10)
            columns += [near / 5, np.minimum(near, 0) / 3, (near >= 0) - 0.5]
        return np.column_stack([*columns, *(meaning[which] for meaning in cosines)])

    return standing


def _in_doubt(log_odds: Floats) -> Rows:
    return np.flatnonzero((log_odds > LOWEST) & (log_odds < HIGHEST))


def _leaves(tree: State, features: Floats) -> Rows:
    rows, node = np.arange(len(features)), np.zeros(len(features), np.intp)
    for _ in range(DEPTH):
        node = tree["children"][(features[rows, tree["feature"][node]] > tree["cut"][node]).astype(np.intp), node]
    return node
