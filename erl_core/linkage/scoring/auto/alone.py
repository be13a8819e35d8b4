"""The default scorer in a lookup, where records are no rivals of each other."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from erl_core.domain.records import Inputs, Standard
from erl_core.domain.stages import Arrays, Compared, Excerpt, Mask, Pairs, Rows, Scores, State
from erl_core.intake.values.standard import texts_of
from erl_core.linkage.comparison.default import copy_outcomes
from erl_core.linkage.comparison.outcomes import Outcomes
from erl_core.linkage.scoring.auto.competition import LEAST_FREE
from erl_core.linkage.scoring.auto.model import LOOK, Contested, Judged
from erl_core.linkage.scoring.auto.scorer import Corrector, fit_of, judge, scores_of
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks


@dataclass(frozen=True, eq=False)
class Alone:
    compare: Callable[[Inputs, Pairs], Arrays]
    form: type[Contested]
    corrector: Corrector
    state: State
    reads_cells = False

    def score(self, inputs: Inputs, pairs: Pairs, outcomes: Arrays, excerpt: Excerpt) -> tuple[Scores, Arrays]:
        _, first, back = np.unique(Pairs(pairs.a, excerpt.record[pairs.b]).keys, return_index=True, return_inverse=True)
        distinct = Pairs(pairs.a[first], np.arange(len(first), dtype=np.int32))
        distinct = Pairs(distinct.b, distinct.a) if excerpt.turned else distinct
        weights = self._fit.by_field(table := Outcomes(outcomes))
        if excerpt.one_file:
            outcomes = outcomes | copy_outcomes(np.ones_like(pairs.a), excerpt.alike[pairs.b])
            table = Outcomes(outcomes)
        copy = _identical(inputs, pairs[first]) if excerpt.one_file else np.zeros(len(distinct), bool)
        judged = judge(self._fit, distinct, Outcomes(table, first), copy)
        judged = Judged(judged.log_odds[back], judged.lead[back])
        copies = excerpt.namesakes[pairs.b], excerpt.alike[pairs.b]
        log_odds = self.corrector(self.state, Blocks(_InArrays(pairs, outcomes), judged, self._fit.columns))
        scores = scores_of(self.state, pairs.a, log_odds, *copies, len(inputs.a), excerpt.one_file)
        if not excerpt.one_file:
            scores = replace(scores, unclaimed=self._unclaimed(0 if excerpt.turned else 1))
        return scores, weights

    @cached_property
    def _fit(self) -> Contested:
        return fit_of(self.state, self.form)

    def _unclaimed(self, side: int) -> float:
        """The mean factor by which a run's other records lowered a pair's odds."""
        contest = self._fit.contests[LOOK]
        share = min(contest.shares[side], 1 - LEAST_FREE)
        return min(1 - share + share * contest.repeats[side], 1.0)


class _InArrays(Compared):
    """Its table is made only if it is read, as a correction from labels does."""

    def __init__(self, pairs: Pairs, arrays: Arrays) -> None:
        vars(self).update(pairs=pairs, arrays=arrays, memo={})

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        return pd.DataFrame(vars(self)["arrays"], copy=False)


def _identical(inputs: Inputs, pairs: Pairs) -> Mask:
    columns = [both for f in inputs.fields for both in zip(f.a, f.b, strict=False)]

    def texts(column: Standard, rows: Rows) -> np.ndarray:
        return texts_of(column).to_numpy(zero_copy_only=False)[column.codes[rows]]

    return np.all([texts(a, pairs.a) == texts(b, pairs.b) for a, b in columns], axis=0)
