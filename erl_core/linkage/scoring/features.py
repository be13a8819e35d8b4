"""Outcomes as a matrix of centred numbers, in which a blank is 0 and so counts neither way."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, State
from erl_core.linkage.comparison.default import FREQUENCY, LEVEL, SWAPPED, field_and_measure

_AGREEMENT = np.array([np.nan, 0, 0.2, 0.5, 0.5, 0.7, 0.5, 1], np.float32)


def measures(outcomes: pd.DataFrame) -> list[str]:
    return [name for name in outcomes if name != SWAPPED and field_and_measure(name)[1] != FREQUENCY]


def raw(outcomes: pd.DataFrame, names: Sequence[str]) -> Floats:
    matrix = np.empty((len(outcomes), len(names)))
    for n, name in enumerate(names):
        values = outcomes[name].to_numpy()
        matrix[:, n] = _AGREEMENT[values] if field_and_measure(name)[1] == LEVEL else values
    return matrix


def scaling(outcomes: pd.DataFrame, names: Sequence[str], weight: Floats) -> State:
    """Centres on the pairs that carry weight: a blank then counts as much as is usual among them."""
    matrix = raw(outcomes, names)
    known = ~np.isnan(matrix) * weight[:, None]
    centre = (np.nan_to_num(matrix) * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1e-9)
    return {"measures": list(names), "centre": centre}


def centred(state: State, outcomes: pd.DataFrame) -> Floats:
    """The last column is 1."""
    matrix = np.nan_to_num(raw(outcomes, state["measures"]) - state["centre"])
    return np.column_stack([matrix, np.ones(len(matrix))])
