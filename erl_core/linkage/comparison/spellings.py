"""Fields with aliases or a learnt spelling: which two values of a pair count, and how well they are spelt alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import pyarrow as pa
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.domain.settings.spelling import Spelling
from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.intake.spelling.odds import spelling_odds
from erl_core.intake.values.standard import Coded, as_kind
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.comparison.levels import Level, Nicknames, levels
from erl_core.linkage.terms.values import Values

ODDS, LIKENESS = "log spelling odds", "spelling likeness"
_LEVELS = {Level.VARIANT: 0.7, Level.CLOSE: 0.5, Level.SIMILAR: 0.3}
"""The least likeness of each."""


@dataclass(frozen=True, eq=False)
class Best:
    """For each pair of records, the two values of a field that agree best."""

    field: Values
    codes: Pairs
    written: Pairs
    """The same two, among the values as they were written."""
    odds: Floats
    """With a spelling, their log odds. NaN where a value is blank."""
    likeness: Floats

    @classmethod
    def of(cls, f: Values, pairs: Pairs) -> Self:
        written = f.written or f
        a, b = _rows(written.a, pairs.a), _rows(written.b, pairs.b)
        ways = [(0, 0), *product(np.flatnonzero(a.any(axis=1)).tolist(), np.flatnonzero(b.any(axis=1)).tolist())]
        filled = {(i, j): np.flatnonzero((a[i] != 0) & (b[j] != 0)) for i, j in ways}
        rows = np.concatenate(list(filled.values()))
        i, j = np.repeat(list(filled), [*map(len, filled.values())], axis=0).T
        texts, codes = written.vocabulary.strings, Pairs(a[i, rows], b[j, rows])
        odds, likeness = _scores(f.spelling, texts, codes)
        order = np.lexsort((-odds, rows))
        best = order[place_in_group(rows[order]) == 0]
        columns, scores = np.zeros((2, len(pairs)), np.intp), np.full((2, len(pairs)), np.nan, np.float32)
        columns[:, rows[best]], scores[:, rows[best]] = (i[best], j[best]), (odds[best], likeness[best])
        x, y = ((chosen, np.arange(len(pairs))) for chosen in columns)
        return cls(f, Pairs(_rows(f.a, pairs.a)[x], _rows(f.b, pairs.b)[y]), Pairs(a[x], b[y]), *scores)

    def measures(self) -> dict[str, Floats]:
        return {ODDS: self.odds.clip(-15, 45), LIKENESS: self.likeness} if self.field.spelling else {}

    def level(self, rewritten: Rows, nicknames: Nicknames) -> Rows:
        """Values that agree only once they are rewritten are at best another form. The odds can speak for that too."""
        if not (f := self.field.written):
            return rewritten
        as_written = levels(f.kind, f.vocabulary, self.written.a, self.written.b, nicknames)
        by_odds = np.select([self.likeness >= least for least in _LEVELS.values()], list(_LEVELS), Level.BLANK)
        return np.maximum.reduce([as_written, np.minimum(rewritten, Level.VARIANT), by_odds]).astype(np.int8)


def compared_values(f: Values, pairs: Pairs, best: dict[Values, Best]) -> Pairs:
    """The codes of each pair's two values: the best two, or else those of the first columns."""
    return best[f].codes if f in best else Pairs(f.a[0][pairs.a], f.b[0][pairs.b])


def best_aliases(a: Sequence[str], b: Sequence[str], kind: Kind, spelling: Spelling | None) -> tuple[int, int]:
    """Among two records' names as they are written, the places of the two that count."""
    standard = as_kind(Coded.of_cells(pa.array([*a, *b], pa.large_string())), kind, ReadOptions(), "")
    i, j = np.divmod(np.arange(len(a) * len(b)), len(b))
    codes = Pairs(standard.codes[i], standard.codes[len(a) + j])
    best = _scores(spelling, standard.values.to_numpy(zero_copy_only=False), codes)[0].argmax()
    return int(i[best]), int(j[best])


def _scores(spelling: Spelling | None, texts: np.ndarray, codes: Pairs) -> tuple[Floats, Floats]:
    if not len(codes):
        return np.empty(0), np.empty(0)
    if spelling:
        return spelling_odds(spelling, texts, codes)
    likeness = cpdist(texts[codes.a], texts[codes.b], scorer=fuzz.token_sort_ratio) / 100
    return likeness, likeness


def _rows(columns: tuple[Rows, ...], rows: Rows) -> Rows:
    return np.array([codes[rows] for codes in columns])
