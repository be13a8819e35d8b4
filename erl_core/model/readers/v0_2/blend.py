"""The cross-encoder of 0.1.0 and 0.2.0, whose score corrected the scorer's log odds by four weights of its own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from erl_core.domain.odds import expit, logit
from erl_core.domain.stages import Compared, Mask, Rows, Scores, State
from erl_core.linkage.tuning.reading import READING, Reader, Scoring

SURE = 1e-3
"""Probabilities nearer than this to 0 or 1 are taken as this near."""


class Blender(Reader):
    def learnt(self, state: State, fit: Callable[[Compared], State]) -> State:
        """No held-out scores were kept to learn from, so the weights stay."""
        return state

    def _with_score(self, state: State, score: Scoring, read: Rows, encoded: Mask) -> Scores:
        blend, scores = state[READING], self.scores
        raw = (self.read(blend["fields"], read) - blend["centre"]) / blend["spread"]
        behind = raw - pd.Series(raw).groupby(self.compared.pairs.a[read]).transform("max").to_numpy()
        start = logit(scores.probability[read].astype(float).clip(SURE, 1 - SURE))
        log_odds = start + np.column_stack([np.ones(len(raw)), start, raw, behind]) @ blend["weights"]
        probability = scores.probability.copy()
        order = logit(probability) if scores.order is None else scores.order.copy()
        probability[read], order[read] = expit(log_odds), log_odds
        any_partner = scores.any_partner
        if any_partner is not None:
            # The chance of a partner other than the best candidate, given that it is not the best, stays as it was.
            old, new = self._best(scores.probability), self._best(probability)
            elsewhere = ((any_partner - old) / np.maximum(1 - old, SURE)).clip(0, 1)
            any_partner = np.where(encoded, new + (1 - new) * elsewhere, any_partner)
        return replace(scores, probability=probability, order=order, any_partner=any_partner)
