"""The default comparer: a level and a frequency for every field, and further measures for text and numbers."""

from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
import pandas as pd

from erl_core.domain.records import Census, Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Arrays, Floats, Pairs, Progress, Rows, silent
from erl_core.domain.threads import chunks, in_threads
from erl_core.linkage.comparison.levels import Level, Nicknames, as_numbers, clashes, distances, levels
from erl_core.linkage.comparison.spellings import Best
from erl_core.linkage.comparison.texts import TextMeasures, worded
from erl_core.linkage.terms.values import Values, field_values

LEVEL, FREQUENCY, CLASH, DISTANCE = "level", "log frequency", "clash", "log distance"
_CLASHING = (Kind.NAME, Kind.ORGANISATION, Kind.ADDRESS, Kind.CODE, Kind.CATEGORY)
SWAPPED = "names: swapped"
COPIES = "record: weight of copies of A", "record: weight of copies of B"
"""Within one file, the log of the number of rows that are identical to each record."""
UNSEEN = 0.3
"""The count of a value that only the pair itself holds. The pair's own two say nothing about chance agreement."""


def column(field: str, measure: str) -> str:
    return f"{field}: {measure}"


def field_and_measure(name: str) -> tuple[str, str]:
    field, _, measure = name.rpartition(": ")
    return field, measure


@dataclass(frozen=True)
class FieldComparer:
    nicknames: Nicknames
    text_measures: bool = True

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        return pd.DataFrame(self.arrays(inputs, pairs, progress), copy=False)

    def prepare(self, inputs: Inputs) -> None:
        """A few pairs have all the values parsed, for which the parts of a large comparison would wait."""
        if len(inputs.a) + len(inputs.b) > 5_000:
            rows, fields = np.arange(min(len(inputs.a), len(inputs.b), 1_000)), field_values(inputs)
            self._levels(fields, {f: np.zeros(len(f.vocabulary), np.float32) for f in fields}, Pairs(rows, rows[::-1]))
            self.arrays(inputs, Pairs(rows[:1], rows[:1]))

    def arrays(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> Arrays:
        progress("Comparing", 0)
        fields = field_values(inputs)
        frequencies = {f: _log_frequencies(f, inputs.census) for f in fields}
        respelt, has_words = [f for f in fields if f.spelling or f.has_aliases], self.text_measures and worded(inputs)
        parts = chunks(len(pairs), 10_000 if has_words or respelt else 65_000)
        texts = TextMeasures(inputs) if has_words else None

        def work(part: slice) -> dict[str, np.ndarray]:
            outcomes = self._levels(fields, frequencies, pairs[part])
            best = {f: Best.of(f, pairs[part]) for f in respelt}
            for one in best.values():
                outcomes |= self._of_best(one, outcomes[column(one.field.name, LEVEL)])
            if texts:
                outcomes |= {column(*key): values for key, values in texts.of(pairs[part], best).items()}
                outcomes |= {column(f.name, "ratio"): _ratio(f, pairs[part]) for f in fields if f.kind == Kind.NUMBER}
            return outcomes

        table: Arrays = {}
        for part, outcomes in zip(parts, in_threads(work, parts), strict=True):
            table = table or {name: np.empty(len(pairs), values.dtype) for name, values in outcomes.items()}
            for name, values in outcomes.items():
                table[name][part] = values
            progress("Comparing", part.stop / max(len(pairs), 1))
        return table

    def _levels(self, fields: tuple[Values, ...], frequencies: dict[Values, Floats], pairs: Pairs) -> dict:
        def compared(f: Values, other: Values, pairs: Pairs) -> tuple[Rows, Floats]:
            """Field f of A against a field of B. Of several columns, the best agreement counts."""
            level, frequency = np.zeros(len(pairs), np.int8), np.zeros(len(pairs), np.float32)
            for a_codes, b_codes in product(f.a, other.b):
                a, b = a_codes[pairs.a], b_codes[pairs.b]
                found = levels(f.kind, f.vocabulary, a, b, self.nicknames)
                np.copyto(frequency, np.maximum(frequencies[f][a], frequencies[f][b]), where=found > level)
                np.maximum(level, found, out=level)
            return level, frequency

        found = {f: compared(f, f, pairs) for f in fields}
        swapped = np.zeros(len(pairs), np.int8)
        for f, g in combinations([f for f in fields if f.kind == Kind.NAME], 2):
            rows = np.flatnonzero((found[f][0] < Level.CLOSE) & (found[g][0] < Level.CLOSE))
            if not len(rows):
                continue
            crossed = {f: compared(f, g, pairs[rows]), g: compared(g, f, pairs[rows])}
            better = np.maximum(crossed[f][0], crossed[g][0]) >= Level.ONE_EDIT
            swapped[rows[better]] = 1
            for name, (level, frequency) in crossed.items():
                found[name][0][rows[better]], found[name][1][rows[better]] = level[better], frequency[better]
        outcomes: dict[str, np.ndarray] = {SWAPPED: swapped}
        for f, (level, frequency) in found.items():
            outcomes |= {column(f.name, LEVEL): level, column(f.name, FREQUENCY): frequency}
            if f.kind in _CLASHING:
                outcomes[column(f.name, CLASH)] = self._clashes(f, pairs, level)
            elif (apart := distances(f.kind, f.vocabulary, f.a[0][pairs.a], f.b[0][pairs.b])) is not None:
                outcomes[column(f.name, DISTANCE)] = np.log1p(np.asarray(apart, np.float32))
        return outcomes

    def _of_best(self, best: Best, level: Rows) -> dict[str, np.ndarray]:
        """The outcomes that go by a pair's two best values."""
        found: dict[str, np.ndarray] = {LEVEL: best.level(level, self.nicknames), **best.measures()}
        if (f := best.field).kind in _CLASHING:
            rows = np.arange(len(level))
            found[CLASH] = self._clashes(
                replace(f, a=(best.codes.a,), b=(best.codes.b,)), Pairs(rows, rows), found[LEVEL]
            )
        return {column(f.name, measure): values for measure, values in found.items()}

    def _clashes(self, f: Values, pairs: Pairs, level: Rows) -> Rows:
        """Values that clash are at best a little alike. Two given names may be wholly unlike."""
        least = Level.DIFFERENT if f.kind == Kind.NAME else Level.SIMILAR
        result, rows = np.zeros(len(pairs), np.int8), np.flatnonzero((level >= least) & (level <= Level.SIMILAR))
        if len(rows):
            result[rows] = clashes(f.kind, f.vocabulary, f.a[0][pairs.a[rows]], f.b[0][pairs.b[rows]], self.nicknames)
        return result


def copy_outcomes(*rows: Rows) -> Arrays:
    return {name: np.log(count, dtype=np.float32) for name, count in zip(COPIES, rows, strict=True)}


def _log_frequencies(f: Values, census: Census) -> Floats:
    counts, total = census(f.name, f.vocabulary.hashes, f.counts, int(f.counts.sum()))
    shares = (np.maximum(counts - 2, 0) + UNSEEN) / max(total, 2)
    # Where near values agree, even a rare one agrees with many.
    return np.log(np.maximum(shares, f.vocabulary.loose.chance if f.vocabulary.loose else 0)).astype(np.float32)


def _ratio(f: Values, pairs: Pairs) -> Floats:
    """The smaller number over the larger. Only positive numbers have one: a price of 0 is a price not given."""
    numbers = f.vocabulary.derived(as_numbers)
    numbers = np.where(numbers > 0, numbers, np.nan)
    a, b = numbers[f.a[0][pairs.a]], numbers[f.b[0][pairs.b]]
    return (np.minimum(a, b) / np.maximum(a, b)).astype(np.float32)
