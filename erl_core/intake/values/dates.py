"""Dates in the layouts that people write, as ISO text. A date that cannot exist keeps its digits: it is evidence."""

import datetime as dt
import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

ISO = r"\d{4}-\d\d-\d\d"
POSSIBLE = r"^(?:1\d|20|21)\d\d-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?$"

_MONTHS = (
    "jan ene gen янв",
    "feb fev фев",
    "mar mrt maa mae мар",
    "apr avr abr апр",
    "may mai mag mei мая май",
    "jun juin giu июн",
    "jul juil lug июл",
    "aug aou ago авг",
    "sep set сен",
    "oct okt ott out окт",
    "nov ноя",
    "dec dez dic дек",
)
_MONTH_OF = {start: str(number) for number, starts in enumerate(_MONTHS, 1) for start in starts.split()}
_TIME = re.compile(r"(?:[t ]|, ?| at )\d\d?:\d\d.*$")
_FILLER = re.compile(
    r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de|del|г|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)\b|[年月日년월일]"
)
_YEAR_LAST = r"^(?P<first>\d\d?)[-/. ]+(?P<second>\d\d?)[-/. ]+(?:\d{4}|\d\d)(?:$|[ t,])"
_YEAR_LAST_PACKED = r"^(?P<first>[0-3]\d)(?P<second>[0-3]\d)(?:1[89]|20)\d\d$"
_YEAR_FIRST_PACKED = r"^(?:1\d|20)\d\d(?:0\d|1[0-2])[0-3]\d$"


def day_is_first(values: pa.Array) -> bool | None:
    """Whether 07/03/1984 is in March, going by the values above 12. None when they cannot tell and it matters."""
    pattern = _YEAR_LAST_PACKED if _packed_year_last(values) else _YEAR_LAST
    parts = pc.extract_regex(values, pattern).drop_null()
    first, second = (pc.struct_field(parts, part).cast(pa.int8()).to_numpy() for part in ("first", "second"))
    for_day, for_month = ((first > 12) & (second <= 12)).sum(), ((second > 12) & (first <= 12)).sum()
    if max(for_day, for_month) > 3 * min(for_day, for_month):
        return bool(for_day > for_month)
    return None if ((first != second) & (first <= 12) & (second <= 12)).any() else True


def to_iso(values: pa.Array, day_first: bool) -> pa.Array:
    """YYYY-MM-DD, or YYYY-MM or YYYY where the rest is not known."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    packed = pc.and_(pc.equal(pc.binary_length(values), 8), pc.ascii_is_decimal(values))
    if _packed_year_last(values):
        dashed = pc.binary_replace_slice(pc.binary_replace_slice(values, 4, 4, "-"), 2, 2, "-")
    else:
        dashed = pc.binary_replace_slice(pc.binary_replace_slice(values, 6, 6, "-"), 4, 4, "-")
    values = pc.if_else(packed, dashed, values)
    other = pc.invert(pc.match_substring_regex(values, r"^\d{4}-(?:0[1-9]|[1-9]\d)-(?:0[1-9]|[1-9]\d)$"))
    parsed = [_parse(value, day_first) for value in values.filter(other).to_pylist()]
    return pc.replace_with_mask(values, other, pa.array(parsed, values.type))


def _packed_year_last(values: pa.Array) -> bool:
    last, first = (pc.match_substring_regex(values, p).true_count for p in (_YEAR_LAST_PACKED, _YEAR_FIRST_PACKED))
    return bool(last > first)


def _parse(value: str, day_first: bool) -> str:
    if re.fullmatch(r"\d{5}(?:\.\d+)?", value):  # Excel counts days.
        return (dt.date(1899, 12, 30) + dt.timedelta(int(value[:5]))).isoformat()
    parts = re.findall(r"\d+|[^\W\d_]+", _FILLER.sub(" ", _TIME.sub("", value)))
    digits = [part for part in parts if part.isdigit()]
    names = [_MONTH_OF.get(part[:4]) or _MONTH_OF.get(part[:3]) for part in parts if not part.isdigit()]
    if not digits or len(parts) > 3 or len(names) > 1 or not all(names) or max(map(len, digits)) > 4:
        return value
    if len(digits[0]) == 4:
        year, *rest = digits
    elif len(digits[-1]) == 4 or (len(parts) == 3 and len(digits[-1]) == 2):
        *rest, year = digits
        rest = rest[::-1] if day_first else rest
    else:
        return value
    if len(year) == 2:
        year = ("20" if year < "30" else "19") + year  # As spreadsheets do.
    return _join([year, *filter(None, names), *rest])


def _join(parts: Sequence[str]) -> str:
    """An unknown day or month is often written as 00."""
    return re.sub(r"(-00)+$", "", "-".join(part.zfill(2) for part in parts))
