"""All that labels add to the label-free log odds, from what needs the fewest labels to what needs the most."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from erl_core.domain.stages import Compared, Floats, Mask, Rows, Scores, State
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.comparison.cosines import COSINE
from erl_core.linkage.comparison.default import field_and_measure
from erl_core.linkage.scoring.auto import correction, evening, recalibration, telling_words
from erl_core.linkage.scoring.auto.correction import Correction, in_doubt
from erl_core.linkage.scoring.auto.model import COPY, Judged
from erl_core.linkage.scoring.auto.recalibration import Recalibration
from erl_core.linkage.scoring.auto.telling_words import TellingWords

RECALIBRATION, RUNNERS_UP, WORDS, CORRECTION = "recalibration", "runners-up", "telling words", "correction"
HELD_OUT, THRESHOLD = "held-out recalibration", "threshold"
FOLDS, WORTH_HOLDING_OUT = 4, range(50, 1_000)
"""Labelled cases. With fewer, held-out scores only add noise. With more, they cost seconds and change little."""
LOWEST_THRESHOLD = 0.25
"""Where even the best cut is wrong half the time, few links serve people better than the highest F1."""


def threshold_of(state: State) -> float:
    return state.get(THRESHOLD, Scores.threshold)


@dataclass(frozen=True, eq=False)
class Blocks:
    """Whole blocks of pairs, as they were judged without labels."""

    compared: Compared
    judged: Judged

    def taught(self, target: Floats, one_file: bool, seed: int) -> State:
        """`target` is 1, 0 or NaN for each pair."""
        case, target = self.compared.pairs.a, np.where(self.judged.log_odds == COPY, np.nan, target)
        rows = np.flatnonzero(np.isin(case, case[~np.isnan(target)]))
        if not len(rows):
            return {}
        evened = evening.within_one_file if one_file else evening.between_files
        blocks, target = self[rows], evened(case[rows], self.judged.log_odds[rows], target[rows])
        state = blocks._fitted(target, seed)
        # In one file a held-out pair is given away by the labels on the rest of its cluster.
        if not one_file and len(np.unique(case[rows])) in WORTH_HOLDING_OUT:
            state[HELD_OUT] = blocks._held_out(target, seed).model_dump()
        return state

    def log_odds(self, state: State) -> Floats:
        log_odds, outcomes = self.judged.log_odds.astype(float), self.compared.outcomes
        if RECALIBRATION in state:
            moved = Recalibration.model_validate(state[RECALIBRATION]).corrected(log_odds)
            if RUNNERS_UP in state:
                behind = Recalibration.model_validate(state[RUNNERS_UP]).corrected(moved)
                best = best_rival(self.compared.pairs.a, moved, -np.inf)
                moved = np.where(self._leads, moved, np.minimum(behind, best - 0.01))
            log_odds = np.where(log_odds == COPY, COPY, moved)
        if CORRECTION in state:
            fitted = Correction.model_validate(state[CORRECTION])
            log_odds = fitted.corrected(outcomes, self._standing(log_odds), log_odds)
        if WORDS in state:
            doubtful = np.flatnonzero(in_doubt(log_odds))
            log_odds[doubtful] += TellingWords.model_validate(state[WORDS]).change(outcomes.iloc[doubtful])
        if HELD_OUT in state:
            log_odds = Recalibration.model_validate(state[HELD_OUT]).corrected(log_odds)
        return log_odds

    def with_threshold(self, state: State, one_file: bool) -> State:
        """For a fair sample of the cases. With honest probabilities, F1 is highest at a cut of half of itself.

        That does not hold in one file, where one false pair can join two clusters.
        """
        if one_file or RECALIBRATION not in state:
            return state
        by_case = pd.Series(expit(self.log_odds(state))).groupby(self.compared.pairs.a)
        right, partnered = np.sort(by_case.max())[::-1].cumsum(), by_case.sum().clip(upper=1).sum()
        half_f1 = right / (np.arange(1, len(right) + 1) + partnered)
        return state | {THRESHOLD: round(float(half_f1.max(initial=LOWEST_THRESHOLD)), 2)}

    def __getitem__(self, rows: Rows) -> "Blocks":
        outcomes: pd.DataFrame = self.compared.outcomes.iloc[rows]
        judged = Judged(self.judged.log_odds[rows], self.judged.lead[rows])
        return Blocks(Compared(self.compared.pairs[rows], outcomes), judged)

    def _fitted(self, target: Floats, seed: int) -> State:
        known, state = ~np.isnan(target), State()
        # The best candidates decide most cases, so the many runners-up have no say in where they are cut.
        for name, which in ((RECALIBRATION, known & self._leads), (RUNNERS_UP, known & ~self._leads)):
            state[name] = recalibration.fit(self.log_odds(state)[which], target[which]).model_dump()
        log_odds = self.log_odds(state)
        if fitted := correction.fit(self.compared, self._standing(log_odds), log_odds, target, seed):
            state[CORRECTION] = fitted.model_dump()
            # The trees have all but learnt these pairs by heart, and would leave the words nothing to explain.
            log_odds = self.log_odds(state | {CORRECTION: state[CORRECTION] | {"trees": []}})
        rows = np.flatnonzero(known & in_doubt(log_odds))[: correction.MOST_PAIRS]
        if words := telling_words.fit(self.compared.outcomes.iloc[rows], log_odds[rows], target[rows]):
            state[WORDS] = words.model_dump()
        return state

    def _held_out(self, target: Floats, seed: int) -> Recalibration:
        """How sure the steps together deserve to be, by their scores on cases that they did not learn from.

        Each step is shrunk, and the hard cases that clerks get flatten the first one. So they are mostly too unsure.
        """
        cases, case = np.unique(self.compared.pairs.a, return_inverse=True)
        folds, log_odds = np.random.default_rng(seed).permutation(len(cases))[case] % FOLDS, np.empty(len(case))
        for fold in range(FOLDS):
            given, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            log_odds[held] = self[held].log_odds(self[given]._fitted(target[given], seed))
        best = ~np.isnan(target) & (log_odds >= best_rival(case, log_odds, -np.inf))
        return recalibration.fit(log_odds[best], target[best])

    @cached_property
    def _leads(self) -> Mask:
        return self.judged.log_odds >= best_rival(self.compared.pairs.a, self.judged.log_odds, -np.inf)

    @property
    def _cosines(self) -> list[Floats]:
        outcomes = self.compared.outcomes
        return [outcomes[name].to_numpy(float) for name in outcomes if field_and_measure(name)[1] == COSINE]

    def _standing(self, log_odds: Floats) -> correction.Standing:
        margins = log_odds - best_rival(self.compared.pairs.a, log_odds, -np.inf), self.judged.lead
        meanings = [_meaning(self.compared.pairs.a, cosine) for cosine in self._cosines]

        def standing(which: Rows) -> Floats:
            columns: list[Floats] = [log_odds[which] / 5]
            for margin in margins:
                near = margin[which].clip(-10, 10)
                columns += [near / 5, np.minimum(near, 0) / 3, (near >= 0) - 0.5]
            return np.column_stack([*columns, *(meaning[which] for meaning in meanings)])

        return standing


def _meaning(case: Rows, cosine: Floats) -> Floats:
    """Embeddings rank a case's candidates better than they judge one, and their cosines span a narrow range."""
    lead = cosine - best_rival(case, np.nan_to_num(cosine), 0)
    return np.nan_to_num(np.column_stack([5 * (cosine - 0.8), 10 * lead.clip(-0.2, 0.2)]))
