"""Dates in the layouts that people write, as ISO text. A date that cannot exist keeps its digits: it is evidence."""

import datetime as dt
import re
from collections.abc import Sequence
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.intake.headers import words
from erl_core.intake.values.text import fold
from erl_core.intake.values.words import lacks

ISO = r"\d{4}-\d\d-\d\d"
POSSIBLE = r"^(?:1\d|20|21)\d\d-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?$"

LANGUAGES = ["en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "hu", "ro", "tr", "ru"]
LANGUAGES += ["uk", "el", "id", "ar"]
_TIME = re.compile(r"(?:[t ]|, ?| at )\d\d?:\d\d.*$")
_FILLER = re.compile(
    r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de|del|г|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)\b|[年月日년월일]"
)
_PAST = re.compile(
    r"birth|\b(?:born|d ?o ?[bd]|b ?day|bdate|died|deceased|geb|né|née|nat[oa])\b|death|gebur|gebo[or]|naiss|nacim|nasc"
    r"|f[öø]d(?:else|sel|d|t)|synty|urodz|naroz|sz[üu]let|na[sșş]ter|do[gğ]um|рожд|народж|γ[εέ]νν|lahir|ميلاد|生年|出生|생년"
)
_FUTURE = re.compile(
    r"expir|\b(?:exp|due|until|expected)\b|renew|matur|deadline|ablauf|f[äa]llig|[ée]ch[ée]ance|vencim"
)
_WHOLE = r"^\d{4}-(?:0[1-9]|[1-9]\d)-(?:0[1-9]|[1-9]\d)$"
_YEAR_LAST = r"^(?P<first>\d\d?)[-/. ]+(?P<second>\d\d?)[-/. ]+(?:\d{4}|\d\d)(?:$|[ t,])"
_YEAR_LAST_PACKED = r"^(?P<first>[0-3]\d)(?P<second>[0-3]\d)(?:1[89]|20)\d\d$"
_YEAR_FIRST_PACKED = r"^(?:1\d|20)\d\d(?:0\d|1[0-2])[0-3]\d$"


def day_is_first(values: pa.Array) -> bool | None:
    """Whether 07/03/1984 is in March, going by the values above 12. None when they cannot tell and it matters."""
    if lacks(values, _YEAR_LAST) and lacks(values, _YEAR_LAST_PACKED):
        return True
    pattern = _YEAR_LAST_PACKED if _packed_year_last(values) else _YEAR_LAST
    parts = pc.extract_regex(values, pattern).drop_null()
    first, second = (pc.struct_field(parts, part).cast(pa.int8()).to_numpy() for part in ("first", "second"))
    for_day, for_month = ((first > 12) & (second <= 12)).sum(), ((second > 12) & (first <= 12)).sum()
    if max(for_day, for_month) > 3 * min(for_day, for_month):
        return bool(for_day > for_month)
    return None if ((first != second) & (first <= 12) & (second <= 12)).any() else True


def to_iso(values: pa.Array, day_first: bool, title: str = "") -> pa.Array:
    """YYYY-MM-DD, or YYYY-MM or YYYY where the rest is not known. The title hints at a short year's century."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if lacks(values, rf"^(?!{_WHOLE}|$)"):
        return values
    packed = pc.and_(pc.equal(pc.binary_length(values), 8), pc.ascii_is_decimal(values))
    if _packed_year_last(values):
        dashed = pc.binary_replace_slice(pc.binary_replace_slice(values, 4, 4, "-"), 2, 2, "-")
    else:
        dashed = pc.binary_replace_slice(pc.binary_replace_slice(values, 6, 6, "-"), 4, 4, "-")
    values = pc.if_else(packed, dashed, values)
    other = pc.invert(pc.match_substring_regex(values, _WHOLE))
    latest = _latest(title)
    parsed = [_parse(value, day_first, latest) for value in values.filter(other).to_pylist()]
    return pc.replace_with_mask(values, other, pa.array(parsed, values.type))


def _packed_year_last(values: pa.Array) -> bool:
    if lacks(values, _YEAR_LAST_PACKED):
        return False
    last, first = (pc.match_substring_regex(values, p).true_count for p in (_YEAR_LAST_PACKED, _YEAR_FIRST_PACKED))
    return bool(last > first)


def _latest(title: str) -> str:
    """The last day that a year of two digits can stand for. Spreadsheets stop at 2029."""
    today, title = dt.date.today(), " ".join(words(title))
    if _PAST.search(title) and not _FUTURE.search(title):
        return today.isoformat()
    return f"{today.year + 50 if _FUTURE.search(title) else max(today.year, 2029)}-99"


def _parse(value: str, day_first: bool, latest: str) -> str:
    if re.fullmatch(r"\d{5}(?:\.\d+)?", value):  # Excel counts days.
        return (dt.date(1899, 12, 30) + dt.timedelta(int(value[:5]))).isoformat()
    parts = re.findall(r"\d+|[^\W\d_]+", _FILLER.sub(" ", _TIME.sub("", value)))
    digits = [part for part in parts if part.isdigit()]
    named = [part for part in parts if not part.isdigit()]
    if not digits or len(parts) > 3 or len(named) > 1 or max(map(len, digits)) > 4:
        return value
    if len(digits[0]) == 4:
        year, *rest = digits
    elif len(digits[-1]) == 4 or (len(parts) == 3 and len(digits[-1]) == 2):
        *rest, year = digits
        rest = rest[::-1] if day_first else rest
    else:
        return value
    months = [_month(word) for word in named]
    if len(year) == 2:
        year = ("20" if _join([f"20{year}", *months, *rest]) <= latest else "19") + year
    return _join([year, *months, *rest]) if all(months) and (not named or "1500" <= year < "2200") else value


def _month(word: str) -> str:
    """The number of the month so named or shortened, in the first language with one. Else an English misspelling."""
    found = next((_months(language)[word] for language in LANGUAGES if word in _months(language)), None)
    return _months("en").get(word[:3], "") if found is None else found


@cache
def _months(language: str) -> dict[str, str]:
    """Names and their beginnings. A name wins, as červen begins červenec, and a shared beginning stands for none."""
    from babel import Locale

    contexts = Locale(language).months.values()
    months = [month for names in contexts for width in ("wide", "abbreviated") for month in names[width].items()]
    folded = fold(pa.array([name.rstrip(".") for _, name in months])).to_pylist()
    names = {name: str(number) for (number, _), name in zip(months, folded, strict=True)}
    beginnings: dict[str, str] = {}
    for name, number in names.items():
        for start in (name[:length] for length in range(3, len(name))):
            beginnings[start] = number if beginnings.get(start, number) == number else ""
    return beginnings | names


def _join(parts: Sequence[str]) -> str:
    """An unknown day or month is often written as 00."""
    return re.sub(r"(-00)+$", "", "-".join(part.zfill(2) for part in parts))
