"""A column of a file with all that is worked out about it, each thing once."""

from copy import copy
from functools import cached_property
from weakref import WeakKeyDictionary, ref

import numpy as np
import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind, Side
from erl_core.intake.prepare import join_filled
from erl_core.intake.values import times
from erl_core.intake.values.aliases import by_alias
from erl_core.intake.values.forms import in_form
from erl_core.intake.values.kinds import detect_kind, may_be_no_name
from erl_core.intake.values.pooling import pooled
from erl_core.intake.values.proper_names import Naming, has_whole_names
from erl_core.intake.values.standard import Ambiguous, Coded, UnknownZone, as_kind, surely_filled

SAMPLE = 400


class Column:
    def __init__(self, records: Records, names: tuple[str, ...], cells: pd.Series) -> None:
        self.file, self.names, self.read = records.name, names, records.read
        self._records = ref(records)
        self.name = " + ".join(names)
        self.folded = Coded.of(cells)
        self._standard: dict[Kind, Coded] = {}
        self._guessed: dict[Kind, Coded] = {}
        self._forms: dict[object, Column] = {}

    @cached_property
    def kind(self) -> Kind:
        """Words among which no name is common, such as trades, are no names once the file's names are found."""
        doubtful = self._kind_alone is Kind.NAME and may_be_no_name(self.name, self._naming, self.folded.counts)
        if doubtful and (records := self._records()):
            columns = (column_of(records, name) for name in records.values.columns if name not in records.id_columns)
            if has_whole_names([column._naming for column in columns if column._kind_alone is Kind.NAME]):
                return Kind.CATEGORY
        return self._kind_alone

    @cached_property
    def _kind_alone(self) -> Kind:
        filled = surely_filled(self.folded)
        return detect_kind(self.name, sample(filled), filled.counts)

    @cached_property
    def _naming(self) -> Naming:
        return Naming.of(sample(self.folded))

    def as_in(self, pair: FieldPair) -> "Column":
        """With its values in the field's form."""
        if not (pair.form or pair.digits):
            return self
        if (key := (pair.form, pair.digits)) not in self._forms:
            self._forms[key] = self._of(in_form(self.folded, pair))
        return self._forms[key]

    def standard(self, kind: Kind) -> Coded:
        """Raises Ambiguous when the user must say how dates or numbers are written."""
        if kind not in self._standard:
            try:
                self._standard[kind] = as_kind(self.folded, kind, self.read, self.name)
            except Ambiguous as error:
                raise type(error)(f"{self.file}, {error}") from None
        return self._standard[kind]

    def listed(self, kind: Kind) -> Coded:
        """Cells that are lists of aliases, each in standard form."""
        return by_alias(self.folded, kind, lambda members: self._of(members).guessed(kind))

    def _of(self, folded: Coded) -> "Column":
        other = copy(self)
        other.folded, other._standard, other._guessed, other._forms = folded, {}, {}, {}
        return other

    def guessed(self, kind: Kind) -> Coded:
        """The standard form with any ambiguity settled one way, for uses in which either way will do."""
        try:
            return self.standard(kind)
        except Ambiguous:
            if kind not in self._guessed:
                self._guessed[kind] = self._either_way(kind, any_zone=True)
            return self._guessed[kind]

    def among_itself(self, kind: Kind) -> Coded:
        """Compared with itself, a column agrees as often whichever way it is read, unless it mixes zones."""
        if kind is Kind.TIME and len(times.zones(self.folded.values)) > 1:
            try:
                return self._either_way(kind, any_zone=False)
            except UnknownZone as error:
                raise UnknownZone(f"{self.file}, {error}") from None
        return self.guessed(kind)

    def _either_way(self, kind: Kind, any_zone: bool) -> Coded:
        read = self.read.but(date_order=self.read.date_order or "day-first", decimal=self.read.decimal or ".")
        return as_kind(self.folded, kind, read, self.name, any_zone=any_zone)


_COLUMNS: WeakKeyDictionary[Records, dict[tuple[str, ...], Column]] = WeakKeyDictionary()


def column_of(records: Records, *names: str) -> Column:
    """One column, or several joined. It is kept for as long as the records are."""
    known = _COLUMNS.setdefault(records, {})
    if names not in known:
        cells = join_filled([records.values[name] for name in names]) if names[1:] else records.values[names[0]]
        known[names] = Column(records, names, cells)
    return known[names]


def columns_of(records: Records, pair: FieldPair, side: Side) -> list[Column]:
    """One side of a field: one column, or several of which any may agree."""
    if pair.combine != "pool":
        return [column_of(records, *names).as_in(pair) for names in pair.parts(side)]
    known, names = _COLUMNS.setdefault(records, {}), getattr(pair, side)
    if (key := ("", *names)) not in known:  # No column has a blank name.
        cells = pooled([records.values[name] for name in names])
        known[key] = Column(records, names, pd.Series(pd.arrays.ArrowStringArray(cells)))
    return [known[key]]


def sample(column: Coded, size: int = SAMPLE) -> list[str]:
    """The values of evenly spaced filled rows, were the column sorted. The order of the file plays no part."""
    ends = np.cumsum(column.counts)
    size = min(size, int(ends[-1]))
    places = (np.arange(size) + 0.5) * ends[-1] / max(size, 1)
    return list(column.values.take(np.searchsorted(ends, places, side="right")).to_pylist())
