"""Outcomes as a matrix of centred numbers, in which a blank is 0 and so counts neither way."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats
from erl_core.linkage.comparison.default import FREQUENCY, LEVEL, SWAPPED, column, field_and_measure
from erl_core.linkage.comparison.outcomes import Table
from erl_core.linkage.scoring.auto.typed import Typed

Measures = list[list[str]]
"""Each is a column of the outcomes and the name of a form."""

_AGREEMENT = np.array([np.nan, 0, 0.2, 0.5, 0.5, 0.7, 0.5, 1], np.float32)
_FORMS: dict[str, Callable[[np.ndarray], Floats]] = {
    "plain": lambda values: values,
    "level": lambda levels: _AGREEMENT[levels],
    "steep": lambda values: np.square(np.square(values)),
    "exact": lambda values: np.floor(values + 0.001),
    "fifth": lambda values: values / 5,
}


class Measured(Typed):
    measures: Measures
    centre: np.ndarray

    def matrix(self, outcomes: Table) -> Floats:
        return around(raw(outcomes, self.measures), self.centre)


def measures(outcomes: pd.DataFrame) -> Measures:
    """The last step towards full agreement says more than the first, so some measures enter in two forms."""
    result = []
    for name in outcomes:
        field, measure = field_and_measure(name)
        if measure == LEVEL:
            forms = [] if column(field, "words cosine") in outcomes else ["level"]
        elif measure == FREQUENCY or name == SWAPPED or measure.startswith(("weight", "strange ")):
            forms = []
        elif measure.startswith("log"):
            forms = ["fifth"]
        else:
            forms = ["plain", *["steep"] * measure.startswith(("trigrams", "ratio"))]
            forms += ["exact"] * measure.startswith("code")
        result += [[name, form] for form in forms]
    return result


def raw(outcomes: Table, chosen: Measures) -> Floats:
    matrix = np.empty((len(outcomes), len(chosen)), order="F")
    for n, (name, form) in enumerate(chosen):
        matrix[:, n] = _FORMS[form](np.asarray(outcomes[name]))
    return matrix


def centre_of(matrix: Floats, match: Floats, other: Floats) -> Floats:
    """Midway between the two weighted means, which is where a blank belongs."""
    weight = match / max(match.sum(), 1e-9) + other / max(other.sum(), 1e-9)
    filled = ~np.isnan(matrix)
    return weight @ np.where(filled, matrix, 0) / np.maximum(weight @ filled, 1e-9)


def around(matrix: Floats, centre: Floats) -> Floats:
    """A last column of 1 is added."""
    result = np.ones((len(matrix), len(centre) + 1), order="F")
    np.subtract(matrix, centre, out=result[:, :-1])
    result[np.isnan(result)] = 0
    return result
