"""All that labels add to the label-free log odds, from what needs the fewest labels to what needs the most."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from erl_core.domain.stages import Compared, Floats, Mask, Rows, Scores, State
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.scoring.auto import correction, recalibration, telling_words
from erl_core.linkage.scoring.auto.correction import Correction, in_doubt
from erl_core.linkage.scoring.auto.model import COPY, Judged
from erl_core.linkage.scoring.auto.recalibration import Recalibration
from erl_core.linkage.scoring.auto.telling_words import TellingWords

RECALIBRATION, RUNNERS_UP, WORDS, CORRECTION = "recalibration", "runners-up", "telling words", "correction"
THRESHOLD = "threshold"
LOWEST_THRESHOLD = 0.25
"""Where even the best cut is wrong half the time, few links serve people better than the highest F1."""


def threshold_of(state: State) -> float:
    return state.get(THRESHOLD, Scores.threshold)


@dataclass(frozen=True, eq=False)
class Blocks:
    """Whole blocks of pairs, as they were judged without labels."""

    compared: Compared
    judged: Judged

    def taught(self, target: Floats, seed: int) -> State:
        """`target` is 1, 0 or NaN for each pair."""
        case, known = self.compared.pairs.a, ~np.isnan(target) & (self.judged.log_odds != COPY)
        if not known.any():
            return {}
        rows = np.flatnonzero(np.isin(case, case[known]))
        return self[rows]._fitted(np.where(known, target, np.nan)[rows], seed)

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
        return log_odds

    def with_threshold(self, state: State, one_file: bool) -> State:
        """For a fair sample of the cases. With honest probabilities, F1 is highest at a cut of half of itself."""
        if RECALIBRATION not in state:
            return state
        links = partnered = pd.Series(expit(self.log_odds(state)))
        if not one_file:
            by_case = links.groupby(self.compared.pairs.a)
            links, partnered = by_case.max(), by_case.sum().clip(upper=1)
        right = np.sort(links)[::-1].cumsum()
        half_f1 = right / (np.arange(1, len(right) + 1) + partnered.sum())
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

    @cached_property
    def _leads(self) -> Mask:
        return self.judged.log_odds >= best_rival(self.compared.pairs.a, self.judged.log_odds, -np.inf)

    def _standing(self, log_odds: Floats) -> correction.Standing:
        margins = log_odds - best_rival(self.compared.pairs.a, log_odds, -np.inf), self.judged.lead

        def standing(which: Rows) -> Floats:
            columns: list[Floats] = [log_odds[which] / 5]
            for margin in margins:
                near = margin[which].clip(-10, 10)
                columns += [near / 5, np.minimum(near, 0) / 3, (near >= 0) - 0.5]
            return np.column_stack(columns)

        return standing
