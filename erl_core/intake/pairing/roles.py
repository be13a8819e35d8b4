"""What a column is likely to say about a record, going by its kind, its title and its values alone.

This is the belief that clear matches then confirm or overturn, and all there is to go by when they are few.
"""

import re
from collections.abc import Collection
from enum import Enum
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.intake.headers import words
from erl_core.intake.ids import SHARED_WITH_THE_WORLD, is_called_id
from erl_core.intake.pairing import titles
from erl_core.intake.pairing.screening import screened
from erl_core.intake.values.columns import Column, column_of, sample
from erl_core.intake.values.kinds import share
from erl_core.intake.values.places import coordinate_columns
from erl_core.intake.values.proper_names import Naming


class Role(Enum):
    IDENTIFIES = "says which record this is"
    DISTINGUISHES = "tells relatives or variants apart"
    DESCRIBES = "describes the record"
    DOUBTFUL = "looks like an amount, a date of entry or a remark"
    INCIDENTAL = "is titled like an amount, a date of entry or a remark"
    SERIAL = "only numbers the records"

    @property
    def log_odds(self) -> float:
        """That such a column is worth comparing. Some always are: where they differ, the records may be twins."""
        return _LOG_ODDS.get(self, np.inf)


_LOG_ODDS = {Role.DESCRIBES: 2.0, Role.DOUBTFUL: -6.0, Role.INCIDENTAL: -8.0, Role.SERIAL: -12.0}

_ROLES: WeakKeyDictionary[Column, Role] = WeakKeyDictionary()


def role_of(column: Column) -> Role:
    if column not in _ROLES:
        _ROLES[column] = _role(column)
    return _ROLES[column]


def is_dispensable(column: Column) -> bool:
    """Whether it can go when it is seldom filled. A rare "Jr" is all that tells a son from his father."""
    return role_of(column) is not Role.DISTINGUISHES


def identifying_columns(records: Records, used: Collection[str]) -> list[str]:
    """The other columns that say which record this is. Records that differ in them are rivals, and not copies."""
    point = coordinate_columns(records) or ()
    others = screened(records, records, used)[0]
    return [name for name in others if name in point or role_of(column_of(records, name)) is Role.IDENTIFIES]


def _role(column: Column) -> Role:
    title, kind, values = set(words(column.name)), column.kind, sample(column.folded, 200)

    called = partial(titles.is_called, column.name)
    if not values:
        return Role.DOUBTFUL
    if _is_serial(column, title) or (kind is Kind.CODE and called(titles.COUNTING) and _all_differ(column)):
        return Role.SERIAL
    if called(titles.BIRTH) and kind is not Kind.TEXT:
        return Role.IDENTIFIES if kind is Kind.DATE else Role.DISTINGUISHES
    if called(titles.BOOKKEEPING) or (
        called(titles.MONEY) and kind in (Kind.NUMBER, Kind.CODE, Kind.CATEGORY, Kind.DATE)
    ):
        return Role.INCIDENTAL
    if called(titles.VARYING):
        return Role.DISTINGUISHES
    match kind:
        case Kind.DATE:
            return Role.IDENTIFIES if _spans_a_lifetime(column) else Role.DOUBTFUL
        case Kind.TIME:
            return Role.DESCRIBES
        case Kind.NUMBER | Kind.CODE if called(titles.MEASURING):
            return Role.DESCRIBES
        case Kind.NUMBER | Kind.CODE if called(titles.NUMBERING, titles.NAMING) and len(title) <= 3:
            return Role.IDENTIFIES
        case Kind.NUMBER:
            return Role.DESCRIBES if share(values, r"^(?:1[5-9]|20)\d\d(?:\.0)?$") >= 0.9 else Role.DOUBTFUL
        case Kind.CODE:
            return _role_of_code(values)
        case Kind.TEXT if called(titles.DESCRIBING) and not called(titles.NAMING):
            return Role.DESCRIBES
        case Kind.CATEGORY if called(titles.NAMING) and not called(*titles.NAME_PARTS):
            return Role.DESCRIBES
        case Kind.NAME | Kind.TEXT | Kind.CATEGORY if not called(titles.NAMING):
            return _role_of_words(column, values)
    return Role.IDENTIFIES


def _role_of_code(values: list[str]) -> Role:
    """A short run of digits may as well be a count or an amount, unless all are equally long, as postcodes are.

    Codes from a list repeat, and have no long tail of large values.
    """
    if share(values, r"^\d{1,6}(?:\.0)?$") < 0.9 or share(values, r"^0\d") >= 0.03:
        return Role.IDENTIFIES
    numbers = [int(value.removesuffix(".0")) for value in values if value.removesuffix(".0").isdecimal()]
    long_tail = len(set(numbers)) > 25 and np.quantile(numbers, 0.97) >= 4 * np.median(numbers)
    listed = (len(set(values)) <= len(values) / 4 or max(numbers) <= 30) and not long_tail
    return Role.DESCRIBES if listed or len({len(value) for value in values}) == 1 else Role.DOUBTFUL


def _role_of_words(column: Column, values: list[str]) -> Role:
    """Remarks are sentences, or phrases that are often left out, or long ones from a small stock."""
    counts = column.folded.counts
    often_blank = counts.sum() < 0.85 * len(column.folded.codes)
    stock = np.count_nonzero(counts) <= min(20, counts.sum() / 2)
    phrases = share(values, r"[^\W\d] [^\W\d]") >= 0.4
    if column.kind is Kind.NAME and Naming.of(values).people >= 0.15:
        return Role.DESCRIBES if stock and phrases else Role.IDENTIFIES
    sentences = share(values, r" .* .*[^\W\d]{4}[.!?]$") >= 0.5
    if sentences or (phrases and often_blank) or (stock and share(values, r"\w \w+ \w") >= 0.3):
        return Role.DOUBTFUL
    return Role.IDENTIFIES if column.kind is Kind.NAME and not often_blank and not stock else Role.DESCRIBES


def _spans_a_lifetime(column: Column) -> bool:
    years = [int(value[:4]) for value in sample(column.guessed(Kind.DATE), 200) if re.match(r"\d{4}", value)]
    return bool(years and np.ptp(np.quantile(years, [0.1, 0.9])) >= 28)


def _all_differ(column: Column) -> bool:
    return len(column.folded.values) > max(3, len(column.folded.codes))


def _is_serial(column: Column, title: set[str]) -> bool:
    """Whether the values only number the records, as 1, 2, 3 or r1, r2, r3 do, or as a column called "id" does."""
    if is_called_id(column.name):
        return True
    values = column.folded.values[1:]
    if not _all_differ(column):
        return False
    if title & {"id", "uuid", "guid"} and not title & SHARED_WITH_THE_WORLD:
        return True
    if not re.fullmatch(r"\D{0,12}\d+", values[0].as_py()):
        return False
    numbers = pc.struct_field(pc.extract_regex(values, r"^\D{0,12}(?P<n>\d{1,15})$"), "n").cast(pa.int64())
    # Rows may have been removed since they were numbered. Numbers drawn at random from so few would repeat.
    room = 5 if len(values) >= 50 else 1.5
    return not numbers.null_count and 0.9 * len(values) <= np.ptp(numbers.to_numpy()) + 1 <= room * len(values)
