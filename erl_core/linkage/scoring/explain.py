"""What each field of a pair counts for."""

import numpy as np
import pandas as pd

from erl_core.domain.odds import logit
from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Method, Pairs, State
from erl_core.linkage.comparison.default import CLASH, LEVEL, column
from erl_core.linkage.comparison.levels import Level, in_words
from erl_core.linkage.comparison.outcomes import Table
from erl_core.linkage.pipeline import recalling
from erl_core.linkage.scoring.auto.model import START, TOGETHER

RIVALS = "Other candidates, and answers"


def explain(inputs: Inputs, method: Method, state: State, a_row: int, b_row: int) -> pd.DataFrame:
    """Columns field, outcome and weight, for any pair, candidate or not. A positive weight speaks for a match."""
    pair = Pairs(np.array([a_row], np.int32), np.array([b_row], np.int32))
    outcomes = method.comparer.compare(recalling(inputs, state), pair)
    weights, kinds = method.scorer.weights(state, outcomes).iloc[0], {f.name: f.kind for f in inputs.fields}
    said = [outcomes_in_words(outcomes, field, kinds)[0] for field in weights.index]
    return pd.DataFrame({"field": weights.index, "outcome": said, "weight": weights.to_numpy(float)})


def with_rivals(weights: pd.DataFrame, probability: float | None) -> pd.DataFrame:
    """The default linker's weights are the log odds of a pair alone. With one more row they are those of its run."""
    if probability is None or not 0 < probability < 1 or START not in weights["field"].array:
        return weights
    rest = logit(probability) - weights["weight"].sum()
    return pd.concat([weights, pd.DataFrame([(RIVALS, "", rest)], columns=weights.columns)])


def outcomes_in_words(outcomes: Table, field: str, kinds: dict[str, Kind]) -> list[str]:
    """For each pair, how it compares on one of the fields that have a weight."""

    def measure(name: str, otherwise: float) -> list:
        return outcomes[name].tolist() if name in outcomes else [otherwise] * len(outcomes)

    if column(field, LEVEL) not in outcomes:
        others = {START: "of a candidate with no rival", TOGETHER: "as in other files"}
        whole = others.get(field, "all its words")
        return [f"{value:.2g}" if field in outcomes else whole for value in measure(field, 0)]
    kind = kinds.get(field, Kind.TEXT)
    alike_below = Level.EXACT if kind is Kind.TEXT else Level.PARTIAL
    levels, clashes = (measure(column(field, name), 0) for name in (LEVEL, CLASH))
    return [
        f"{cosine:.0%} alike"
        if cosine == cosine and not clash and level < alike_below
        else in_words(kind, int(level), bool(clash))
        for level, clash, cosine in zip(levels, clashes, measure(column(field, "trigrams cosine"), np.nan), strict=True)
    ]
