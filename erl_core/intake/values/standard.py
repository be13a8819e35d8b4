"""A column in the standard form of its kind. All work is done once for each distinct value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.records import Standard
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.domain.stages import Rows
from erl_core.intake.values import addresses, dates, identifiers, numbers, organisations, people, places, times
from erl_core.intake.values.text import fold
from erl_core.intake.values.words import FEW, blanked

_PLACEHOLDER = (
    r"^[\[(<]?(?:unknown|unk|missing|blank|empty|undefined|unspecified|tbc|tbd|#?n/a|n\.a\.|n/k|\\n|no data|x{3,}"
    r"|not (?:known|available|applicable|given|stated|provided|recorded|specified)|#(?:value!|ref!|name\?|div/0!)"
    r"|unbekannt|k\.a\.|inconnue?|desconocid[oa]|desconhecido|sconosciuto|onbekend|неизвестно|нет данных|غير معروف"
    r"|未知|不详|不明|[-?.*_/ ]*)[\])>]?$"
)
_PLACEHOLDER_OR_NAME = pa.array(["na", "null", "nil", "nan", "none", "nat"], pa.large_string())
_PLACEHOLDER_DATE = r"^(?:1900-01-01|1899-12-3[01]|1753-01-01|000[01].*|9999.*|0)$"
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_STANDARD = {
    Kind.NAME: people.standard_names,
    Kind.ORGANISATION: organisations.standard_organisations,
    Kind.ADDRESS: addresses.standard_addresses,
    Kind.PLACE: places.to_degrees,
    Kind.CODE: identifiers.standard_codes,
    Kind.PHONE: identifiers.standard_phones,
    Kind.EMAIL: identifiers.standard_emails,
}


class Ambiguous(InputError):
    """The values of a column can be read in two ways, and only the user knows which is right."""


class UnknownZone(Ambiguous):
    """A time is in a zone whose offset cannot be told."""


@dataclass(frozen=True, eq=False)
class Coded:
    """A column as its distinct values, sorted, so that nothing depends on the order of the rows. Code 0 is blank."""

    values: pa.Array
    codes: Rows

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """The folded text of a column, with placeholders made blank."""
        return cls.of_cells(pa.array(column.astype("str"), pa.large_string()).fill_null(""))

    @classmethod
    def of_cells(cls, cells: pa.Array) -> Self:
        encoded = pc.dictionary_encode(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)
        return cls(encoded.dictionary, encoded.indices.to_numpy()).mapped(folded(encoded.dictionary))

    @classmethod
    def of_few(cls, texts: list[str]) -> Self:
        """Texts that are folded, or in standard form, already."""
        places = {text: place for place, text in enumerate(sorted({"", *texts}))}
        return cls(pa.array(list(places), pa.large_string()), np.array([places[text] for text in texts], np.int32))

    def mapped(self, values: pa.Array) -> Self:
        """The same rows, with each distinct value replaced by its counterpart."""
        if len(values) <= FEW and not values.null_count:
            return self.of_few(values.to_pylist())[self.codes]
        if values.equals(self.values) and values[0:1].to_pylist() == [""] and _is_sorted(values):
            return self
        with_blank = pa.concat_arrays([pa.array([""], values.type), values])
        rank = pc.rank(with_blank, tiebreaker="dense").to_numpy().astype(np.int32) - 1
        first = np.empty(rank.max() + 1, np.int32)
        first[rank] = np.arange(len(rank), dtype=np.int32)
        return type(self)(with_blank.take(first), rank[1:][self.codes])

    @property
    def counts(self) -> Rows:
        """The number of rows that hold each value, and 0 for the blank."""
        counts = np.bincount(self.codes, minlength=len(self.values))
        counts[0] = 0
        return counts

    @cached_property
    def categories(self) -> pd.Index:
        return pd.Index(pd.arrays.ArrowStringArray(self.values, dtype=_TEXT), copy=False)

    def categorical(self) -> pd.Categorical:
        # The public way makes and keeps a Python string of each value, to see that they are distinct.
        dtype = pd.CategoricalDtype._from_fastpath(self.categories, ordered=False)
        return pd.Categorical.from_codes(self.codes, dtype=dtype, validate=False)

    def __getitem__(self, rows: Rows) -> Self:
        return type(self)(self.values, self.codes[rows])

    def __len__(self) -> int:
        return len(self.codes)


def folded(cells: pa.Array) -> pa.Array:
    """With placeholders made blank."""
    return blanked(fold(cells), _PLACEHOLDER)


def texts_of(column: Standard) -> pa.Array:
    """Its distinct values."""
    values = column.values if isinstance(column, Coded) else pa.array(column.categories, pa.large_string())
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def standardise(column: pd.Series, kind: Kind, read: ReadOptions) -> pd.Categorical:
    """The categories are sorted and begin with "", which stands for blanks and placeholders."""
    return as_kind(Coded.of(column), kind, read, str(column.name)).categorical()


def as_kind(
    column: Coded, kind: Kind, read: ReadOptions, name: str, *, settled: bool = False, any_zone: bool = False
) -> Coded:
    """With `settled`, the date order and decimal mark of `read` hold whatever these values suggest.

    With `any_zone`, a zone that is not known counts as none.
    """
    values = column.values
    # Na and Null are names, unless far too many people in a file bear them.
    if not (settled and kind is Kind.NAME) and (doubtful := pc.is_in(values, _PLACEHOLDER_OR_NAME)).true_count:
        if kind is Kind.NAME:
            doubtful = pc.and_(doubtful, pa.array(column.counts > max(4, 0.02 * len(column.codes))))
        values = pc.if_else(doubtful, "", values)
    match kind:
        case Kind.DATE:
            values = _dates(values, read, name, settled)
        case Kind.TIME:
            values, unknown = times.to_utc(values, lambda days: _dates(days, read, name, settled))
            if unknown and not any_zone:
                raise UnknownZone(
                    f"column “{name}”: the zone “{unknown[0].upper()}” does not tell the offset from UTC. Replace it "
                    "with an offset such as -06:00, or after a date with a name such as America/Chicago, in the file "
                    "or by a preparation step."
                )
        case Kind.NUMBER:
            values = _numbers(values, read, name, settled)
        case _ if kind in _STANDARD:
            values = _STANDARD[kind](values)
    return column if values is column.values else column.mapped(values)


def surely_filled(column: Coded) -> Coded:
    """Without NULL, NA and the like. They may be names, but say nothing of what a column holds."""
    return column.mapped(pc.if_else(pc.is_in(column.values, _PLACEHOLDER_OR_NAME), "", column.values))


def _is_sorted(values: pa.Array) -> bool:
    return pc.less(values[:-1], values[1:]).false_count == 0


def _dates(values: pa.Array, read: ReadOptions, name: str, settled: bool) -> pa.Array:
    day_first = None if settled and read.date_order else dates.day_is_first(values)
    if day_first is None and read.date_order is None:
        raise Ambiguous(
            f"column “{name}”: day and month cannot be told apart, as in 07/03/1984. Choose the date order, "
            "day-first or month-first, on the Data screen or with --date-order."
        )
    iso = dates.to_iso(values, read.date_order == "day-first" if day_first is None else day_first, name)
    return blanked(iso, _PLACEHOLDER_DATE)


def _numbers(values: pa.Array, read: ReadOptions, name: str, settled: bool) -> pa.Array:
    bare = numbers.bare(values)
    mark = read.decimal if settled and read.decimal else numbers.decimal_mark(bare) or read.decimal
    # Programs set to decimal commas do not separate cells with commas, and a typed cell has a decimal point.
    if mark is None and read.delimiter not in (None, ","):
        raise Ambiguous(
            f"column “{name}”: a number such as 1,234 or 1.234 could be about one or about a thousand. "
            "Choose the decimal mark on the Data screen or with --decimal."
        )
    return pc.coalesce(numbers.to_plain(bare, mark or "."), values)
