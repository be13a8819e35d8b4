"""What the network reads: measures of each field of a pair, and facts of each field. Neither names a column.

The whole record is one more field, wherever records are compared by their words.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Mask, Rows
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.comparison.default import CLASH, COPIES, DISTANCE, FREQUENCY, SWAPPED, column
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.comparison.outcomes import Table
from erl_core.linkage.comparison.spellings import LIKENESS, ODDS
from erl_core.linkage.comparison.texts import WHOLE
from erl_core.linkage.scoring.auto.agreement import Patterns
from erl_core.linkage.scoring.auto.columns import Columns

Features = dict[str, Floats]
"""By name. One that is left out is 0."""

_PLAIN = (CLASH, DISTANCE, "ratio", "common start", "log letters apart")
_COSINES = ("trigrams cosine", "words cosine", "numbers cosine")
_SIDED = (
    *(f"{terms} of {{0}} in {{1}}" for terms in ("trigrams", "words", "numbers", "letters", "code", "rarest word")),
    *(f"strange {what} of {{0}}" for what in ("words", "weight", "initials", "numbers", "number")),
    *("rarest word of {0} not in {1}", "strangest word of {0}", "weight of {0}"),
)
"""Either file could be A, so the network gets the lesser and the greater of the two sides."""
_MAY_LACK = ("numbers cosine", "trigrams cosine", "ratio", "code of {0} in {1}", "letters of {0} in {1}")
_AVERAGED = (
    *("likeness", "EXACT", "DIFFERENT", CLASH, DISTANCE, "most copies"),
    *("numbers cosine", "most strange words", "least strange words"),
)
_BY_LEVEL = np.array([0, 0, 0.2, 0.5, 0.5, 0.7, 0.8, 1], np.float32)
"""By level, where there is no cosine. It only has to put the levels in order."""
_FEW_COPIES = np.log(np.float32(4))
"""A rare spelling beside a very frequent one is a slip, but such a record of several fields may be a relative."""
_LEVELS, _LEVEL_NAMES = np.eye(len(Level), dtype=np.float32)[1:], list(Level.__members__)[1:]


@dataclass(frozen=True, eq=False)
class Measures:
    """For each field, of some pairs. A field that is blank in a pair counts neither way."""

    values: list[Features]
    filled: list[Mask]

    @classmethod
    def of(cls, columns: Columns, outcomes: Table, found: Patterns) -> Self:
        size = np.float32(np.log(columns.records + 2))
        values, filled = [], []
        for place, (name, kind) in enumerate(zip(columns.names, columns.kinds, strict=True)):
            level, frequency = found.levels[:, place], np.asarray(outcomes[column(name, FREQUENCY)])
            own = {"likeness": _BY_LEVEL.take(level), "surprise": found.surprise[:, place] / size}
            own["log holders"] = np.maximum(frequency + size, -2)
            own |= dict(zip(_LEVEL_NAMES, _LEVELS.take(level, axis=1), strict=True))
            if kind is Kind.NAME:
                own["swapped"] = np.asarray(outcomes[SWAPPED], np.float32)
            values.append(own | _compared(outcomes, name))
            # The words of a value may turn up in another field of the other record.
            filled.append((level != Level.BLANK) | (values[-1].get("most words", 0) > 0))
        if columns.wording:
            values.append(_compared(outcomes, WHOLE))
            filled.append(np.ones(len(found), bool))
        if COPIES[0] in outcomes:
            copies = np.sort([np.asarray(outcomes[name]) for name in COPIES], axis=0)
            least, most = copies if len(columns.names) == 1 else copies.clip(max=_FEW_COPIES)
            values = [own | {"least copies": least, "most copies": most} for own in values]
        return cls(values, filled)

    def __getitem__(self, rows: Rows | slice) -> Self:
        values = [{name: v[rows] for name, v in own.items()} for own in self.values]
        return type(self)(values, [filled[rows] for filled in self.filled])

    def beside(self, more: list[Features]) -> Self:
        return type(self)([own | added for own, added in zip(self.values, more, strict=True)], self.filled)

    def among_rivals(self, case: Rows, belief: Floats) -> list[Features]:
        """How each field agrees in the record's other candidates. What the members of a series share agrees in all."""

        def of_others(values: Floats | Mask) -> Floats:
            return (np.bincount(case, values, 1)[case] - values).astype(np.float32)

        result = []
        for own, filled in zip(self.values, self.filled, strict=True):
            likeness, believed = own["likeness"] * filled, belief * filled
            others, best = of_others(filled), best_rival(case, likeness, 0).astype(np.float32)
            result.append(
                {
                    "rivals": np.log1p(others),
                    "in rivals": of_others(likeness) / np.maximum(others, 1),
                    "in believed rivals": of_others(likeness * believed) / (of_others(believed) + 0.3),
                    "over rivals": np.where(others > 0, likeness - best, 0),
                }
            )
        return result

    def means(self, groups: Features) -> list[dict[str, float]]:
        """The M step: each field's mean measures in some groups of pairs, which are given by each pair's weight."""
        weights, result = np.array(list(groups.values()), np.float32), []
        for own, filled in zip(self.values, self.filled, strict=True):
            held = weights @ filled.astype(np.float32)
            means = {"filled": held / (weights.sum(axis=1) + 0.5)}
            means |= {name: weights @ (own[name] * filled) / (held + 0.5) for name in _AVERAGED if name in own}
            names = (f"{name} in {group}" for name in means for group in groups)
            result.append(dict(zip(names, np.concatenate(list(means.values())).tolist(), strict=True)))
        return result


def field_names(columns: Columns) -> list[str]:
    return [*columns.names, WHOLE] if columns.wording else columns.names


def profiles(columns: Columns, one_file: bool) -> list[dict[str, float]]:
    """The facts of each field that need no beliefs."""
    size, total = float(np.log(columns.records + 2)), float(columns.information.sum())
    whole = {"one file": float(one_file), "log records": size, "log fields": float(np.log(len(columns.names)))}
    whole["spare information"] = float(np.arcsinh((total - size) / 5))
    whole |= {f"any {kind}": 1.0 for kind in columns.kinds}
    own = [
        {str(kind): 1.0, "information": entropy / size, "share of information": entropy / (total + 0.1)}
        | {"share of wording": columns.wording.get(name, 0) ** (1 / 3)}
        for name, kind, entropy in zip(columns.names, columns.kinds, columns.information.tolist(), strict=True)
    ]
    return [facts | whole for facts in [*own, {WHOLE: 1.0}][: len(field_names(columns))]]


def _compared(outcomes: Table, field: str) -> Features:
    plain, sided = _names(field)
    found = {measure: np.asarray(outcomes[name], np.float32) for measure, name in plain if name in outcomes}
    known = {measure: found.get(measure) for measure in _MAY_LACK}
    for measure, short, of_a, of_b in sided:
        if of_a in outcomes:
            sides = np.asarray(outcomes[of_a]), np.asarray(outcomes[of_b])
            found[f"least {short}"], found[f"most {short}"] = np.minimum(*sides), np.fmax(*sides)
            if measure in known:
                known[measure] = found[f"least {short}"]
    found = {name: np.fmax(values, 0) for name, values in found.items()}
    found |= {f"has {name.split()[0]}": np.float32(1) * (v == v) for name, v in known.items() if v is not None}
    if column(field, ODDS) in outcomes:
        odds, likeness = (np.nan_to_num(outcomes[column(field, name)]) for name in (ODDS, LIKENESS))
        found |= {ODDS: np.arcsinh(odds / 4), LIKENESS: likeness, "has spelling": np.ones(len(odds), np.float32)}
    return found | ({"likeness": found["trigrams cosine"]} if "trigrams cosine" in found else {})


@lru_cache(maxsize=1024)
def _names(field: str) -> tuple[list[tuple[str, str]], list[tuple[str, ...]]]:
    """Each plain measure with its column, and each sided one with its short name and its two columns."""
    sided = []
    for measure in _SIDED:
        short = measure.replace(" of {0} in {1}", "").replace(" of {0}", "").replace(" in {1}", " shared")
        sided.append((measure, short, *(column(field, measure.format(*sides)) for sides in ("AB", "BA"))))
    return [(measure, column(field, measure)) for measure in (*_PLAIN, *_COSINES)], sided
