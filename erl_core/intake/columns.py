"""A column of a file with all that is worked out about it, each thing once."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.kinds import detect_kind
from erl_core.intake.prepare import join_filled
from erl_core.intake.standard import Ambiguous, Coded, as_kind

SAMPLE = 400


class Column:
    def __init__(self, file: str, names: tuple[str, ...], cells: pd.Series, read: ReadOptions) -> None:
        self.file, self.names, self.read = file, names, read
        self.name = " + ".join(names)
        self.folded = Coded.of(cells)
        self._standard: dict[Kind, Coded] = {}
        self._guessed: dict[Kind, Coded] = {}

    @cached_property
    def kind(self) -> Kind:
        return detect_kind(self.name, sample(self.folded), self.folded.counts)

    def standard(self, kind: Kind) -> Coded:
        """Raises Ambiguous when the user must say how dates or numbers are written."""
        if kind not in self._standard:
            try:
                self._standard[kind] = as_kind(self.folded, kind, self.read, self.name)
            except Ambiguous as error:
                raise Ambiguous(f"{self.file}, {error}") from None
        return self._standard[kind]

    def guessed(self, kind: Kind) -> Coded:
        """The standard form with any ambiguity settled one way, for uses in which either way will do."""
        try:
            return self.standard(kind)
        except Ambiguous:
            if kind not in self._guessed:
                either = self.read.but(date_order="day-first", decimal=".")
                self._guessed[kind] = as_kind(self.folded, kind, either, self.name)
            return self._guessed[kind]


_COLUMNS: WeakKeyDictionary[Records, dict[tuple[str, ...], Column]] = WeakKeyDictionary()


def column_of(records: Records, *names: str) -> Column:
    """One column, or several joined. It is kept for as long as the records are."""
    known = _COLUMNS.setdefault(records, {})
    if names not in known:
        cells = join_filled([records.values[name] for name in names]) if names[1:] else records.values[names[0]]
        known[names] = Column(records.name, names, cells, records.read)
    return known[names]


def sample(column: Coded, size: int = SAMPLE) -> list[str]:
    """The values of evenly spaced filled rows, were the column sorted. The order of the file plays no part."""
    ends = np.cumsum(column.counts)
    size = min(size, int(ends[-1]))
    places = (np.arange(size) + 0.5) * ends[-1] / max(size, 1)
    return list(column.values.take(np.searchsorted(ends, places, side="right")).to_pylist())
