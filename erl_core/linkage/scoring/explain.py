"""What each field of a pair counts for."""

import numpy as np
import pandas as pd

from erl_core.domain.records import Inputs
from erl_core.domain.stages import Method, Pairs, State
from erl_core.linkage.comparison.default import LEVEL, column
from erl_core.linkage.comparison.levels import Level

IN_WORDS = {
    Level.BLANK: "blank",
    Level.DIFFERENT: "different",
    Level.SIMILAR: "a little alike",
    Level.PARTIAL: "one is part of the other",
    Level.CLOSE: "close",
    Level.VARIANT: "another form",
    Level.ONE_EDIT: "one character apart",
    Level.EXACT: "the same",
}


def explain(inputs: Inputs, method: Method, state: State, a_row: int, b_row: int) -> pd.DataFrame:
    """Columns field, outcome and weight, for any pair, candidate or not. A positive weight speaks for a match."""
    outcomes = method.comparer.compare(inputs, Pairs(np.array([a_row], np.int32), np.array([b_row], np.int32)))
    weights = method.scorer.weights(state, outcomes).iloc[0]
    said = [_outcome(outcomes.iloc[0], field) for field in weights.index]
    return pd.DataFrame({"field": weights.index, "outcome": said, "weight": weights.to_numpy(float)})


def _outcome(outcomes: pd.Series, field: str) -> str:
    if pd.notna(cosine := outcomes.get(column(field, "trigrams cosine"))) and cosine < 0.999:
        return f"{cosine:.0%} alike"
    if (level := outcomes.get(column(field, LEVEL))) is not None:
        return IN_WORDS[Level(int(level))]
    return f"{outcomes[field]:.2g}" if field in outcomes else "as a whole"
