"""What each field of a pair counts for."""

import numpy as np
import pandas as pd
from scipy.special import logit

from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Method, Pairs, State
from erl_core.linkage.comparison.default import CLASH, LEVEL, column
from erl_core.linkage.comparison.levels import Level, in_words
from erl_core.linkage.pipeline import recalling
from erl_core.linkage.scoring.auto.model import START, TOGETHER

RIVALS = "Other candidates"


def explain(inputs: Inputs, method: Method, state: State, a_row: int, b_row: int) -> pd.DataFrame:
    """Columns field, outcome and weight, for any pair, candidate or not. A positive weight speaks for a match."""
    pair = Pairs(np.array([a_row], np.int32), np.array([b_row], np.int32))
    outcomes = method.comparer.compare(recalling(inputs, state), pair)
    weights, kinds = method.scorer.weights(state, outcomes).iloc[0], {f.name: f.kind for f in inputs.fields}
    said = [_outcome(outcomes.iloc[0], field, kinds.get(field, Kind.TEXT)) for field in weights.index]
    return pd.DataFrame({"field": weights.index, "outcome": said, "weight": weights.to_numpy(float)})


def with_rivals(weights: pd.DataFrame, probability: float | None) -> pd.DataFrame:
    """The default linker's weights are the log odds of a pair alone. With one more row they are those of its run."""
    if probability is None or not 0 < probability < 1 or START not in weights["field"].array:
        return weights
    rest = logit(probability) - weights["weight"].sum()
    return pd.concat([weights, pd.DataFrame([(RIVALS, "and what answers taught", rest)], columns=weights.columns)])


def _outcome(outcomes: pd.Series, field: str, kind: Kind) -> str:
    level, clash = outcomes.get(column(field, LEVEL)), bool(outcomes.get(column(field, CLASH)))
    cosine = outcomes.get(column(field, "trigrams cosine"))
    if level is None:
        others = {START: "any two records", TOGETHER: "as in other files"}
        return f"{outcomes[field]:.2g}" if field in outcomes else others.get(field, "as a whole")
    if pd.notna(cosine) and not clash and level < (Level.EXACT if kind is Kind.TEXT else Level.PARTIAL):
        return f"{cosine:.0%} alike"
    return in_words(kind, int(level), clash)
