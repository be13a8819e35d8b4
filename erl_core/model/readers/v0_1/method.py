"""The stages of 0.1.0's default method."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np

from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Encoders, Floats, Method, Pairs, Progress, Rows, silent
from erl_core.linkage.blocking.choice import blocker_for
from erl_core.linkage.blocking.default import index, query
from erl_core.linkage.comparison.default import FREQUENCY, LEVEL, SWAPPED, FieldComparer, column
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.comparison.nicknames import Nicknames
from erl_core.linkage.scoring.auto.method import WithCosines
from erl_core.linkage.terms.values import Values
from erl_core.model.readers.v0_1.levels import NICKNAMES, levels
from erl_core.model.readers.v0_1.scorer import AloneAsThen, ScorerAsThen
from erl_core.model.readers.v0_1.values import ComparingAsThen


def auto(settings: Settings, encoders: Encoders) -> Method:
    kinds = [field.kind for field in settings.fields]
    k = 5 if sum(kind not in (Kind.TEXT, Kind.NUMBER, Kind.CATEGORY) for kind in kinds) >= 3 else 20
    nicknames = NICKNAMES if settings.nicknames is None else Nicknames(settings.nicknames)
    comparer = WithCosines(LevelsAsThen(nicknames, text_measures=Kind.TEXT in kinds), encoders.bi)
    alone = partial(AloneAsThen, ComparingAsThen(comparer), settings.k or k)
    return Method(blocker_for(settings.blocking, encoders, "terms", EveryRow()), comparer, ScorerAsThen(), k, alone)


class EveryRow:
    """Takes identical rows for different records."""

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        return query(index(inputs), inputs, k, progress=progress)


@dataclass(frozen=True)
class LevelsAsThen(FieldComparer):
    """The measures of text that 0.1.0 had are still the same."""

    def _levels(self, fields: tuple[Values, ...], frequencies: dict[Values, Floats], pairs: Pairs) -> dict:
        def measured(f: Values, other: Values, pairs: Pairs) -> dict[str, np.ndarray]:
            ends = [(a[pairs.a], b[pairs.b]) for a, b in product(f.a, other.b)]
            found = np.array([levels(f.kind, f.vocabulary, a, b, self.nicknames) for a, b in ends])
            frequency = np.array([np.maximum(frequencies[f][a], frequencies[f][b]) for a, b in ends])
            best = found.argmax(axis=0), np.arange(len(pairs))
            return {column(f.name, LEVEL): found[best], column(f.name, FREQUENCY): frequency[best] * (found[best] > 0)}

        def better(outcomes: dict[str, np.ndarray], f: Values, g: Values) -> Rows:
            return np.maximum(outcomes[column(f.name, LEVEL)], outcomes[column(g.name, LEVEL)])

        outcomes: dict[str, np.ndarray] = {SWAPPED: np.zeros(len(pairs), np.int8)}
        for f in fields:
            outcomes |= measured(f, f, pairs)
        for f, g in combinations([f for f in fields if f.kind == Kind.NAME], 2):
            rows = np.flatnonzero(better(outcomes, f, g) < Level.CLOSE)
            crossed = measured(f, g, pairs[rows]) | measured(g, f, pairs[rows])
            swapped = better(crossed, f, g) >= Level.ONE_EDIT
            outcomes[SWAPPED][rows[swapped]] = 1
            for name, values in crossed.items():
                outcomes[name][rows[swapped]] = values[swapped]
        return outcomes
