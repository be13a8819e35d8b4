"""The default scorer in a lookup, where records are no rivals of each other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from erl_core.domain.records import Inputs, Standard
from erl_core.domain.stages import Compared, Comparer, Excerpt, Mask, Pairs, Rows, Scores, State
from erl_core.linkage.comparison.default import with_copies
from erl_core.linkage.comparison.outcomes import Outcomes
from erl_core.linkage.scoring.auto.competition import LEAST_FREE
from erl_core.linkage.scoring.auto.model import LOOK, Contested
from erl_core.linkage.scoring.auto.scorer import Corrector, fit_of, judge, scores_of
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks


@dataclass(frozen=True, eq=False)
class Alone:
    comparer: Comparer
    form: type[Contested]
    corrector: Corrector
    state: State
    reads_cells = False

    def score(self, inputs: Inputs, compared: Compared, excerpt: Excerpt) -> Scores:
        pairs = compared.pairs
        _, first, back = np.unique(Pairs(pairs.a, excerpt.record[pairs.b]).keys, return_index=True, return_inverse=True)
        distinct = Pairs(pairs.a[first], np.arange(len(first), dtype=np.int32))
        distinct = Pairs(distinct.b, distinct.a) if excerpt.turned else distinct
        if excerpt.one_file:
            compared = Compared(pairs, with_copies(compared.outcomes, np.ones_like(pairs.a), excerpt.alike[pairs.b]))
        copy = _identical(inputs, pairs[first]) if excerpt.one_file else np.zeros(len(distinct), bool)
        judged = judge(self._fit, distinct, Outcomes(arrays_of(compared), first), copy)
        judged = replace(judged, **{name: values[..., back] for name, values in vars(judged).items()})
        copies = excerpt.namesakes[pairs.b], excerpt.alike[pairs.b]
        log_odds = self.corrector(self.state, Blocks(compared, judged, self._fit.columns))
        scores = scores_of(self.state, pairs.a, log_odds, *copies, len(inputs.a), excerpt.one_file)
        return scores if excerpt.one_file else replace(scores, unclaimed=self._unclaimed(0 if excerpt.turned else 1))

    def weights(self, compared: Compared) -> pd.DataFrame:
        return self._fit.by_field(arrays_of(compared))

    @cached_property
    def _fit(self) -> Contested:
        return fit_of(self.state, self.form)

    def _unclaimed(self, side: int) -> float:
        """The mean factor by which a run's other records lowered a pair's odds."""
        contest = self._fit.contests[LOOK]
        share = min(contest.shares[side], 1 - LEAST_FREE)
        return min(1 - share + share * contest.repeats[side], 1.0)


def arrays_of(compared: Compared) -> Outcomes:
    """A lookup takes the outcomes out of their table only once."""
    if "arrays" not in compared.memo:
        compared.memo["arrays"] = Outcomes(compared.outcomes)
    return compared.memo["arrays"]


def _identical(inputs: Inputs, pairs: Pairs) -> Mask:
    columns = [both for f in inputs.fields for both in zip(f.a, f.b, strict=False)]

    def texts(column: Standard, rows: Rows) -> np.ndarray:
        return column.categories.to_numpy(object)[column.codes[rows]]

    return np.all([texts(a, pairs.a) == texts(b, pairs.b) for a, b in columns], axis=0)
