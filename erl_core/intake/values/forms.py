"""Things that are written in several forms, each brought to one. A value that is no such thing stays as it is."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.settings.fields import FieldPair, Form
from erl_core.intake.values import dates, identifiers
from erl_core.intake.values.standard import Coded
from erl_core.intake.values.text import fold
from erl_core.intake.values.words import replaced, where_found

DOI = r"10\.\d{4,9}(?:/|%2f)\S+"
NUMERALS = "[〇一二三四五六七八九十百千]+"
LANGUAGES = (*dates.LANGUAGES, "zh", "ja", "ko", "he", "hi", "th", "vi")
_ISBN = r"^(?:isbn(?:-?1[03]\b)?:? ?)?((?:\d[- ]?){6,12}[\dx])(?:\.0| ?\(.*)?$"


def in_form(column: Coded, pair: FieldPair) -> Coded:
    """The folded values of either side of a field, ready to be standardised."""
    if pair.form:
        column = column.mapped(REWRITE[pair.form](column.values))
    return column.mapped(_digit_runs(column.values, *pair.digits)) if pair.digits else column


def as_isbn(value: str) -> str | None:
    """Its thirteen digits, if its check digit holds. A spreadsheet may have dropped leading zeros."""
    from stdnum import isbn

    found = re.match(_ISBN, value)
    digits = isbn.compact(re.sub("[- ]", "", found[1]).zfill(10)) if found else ""
    return str(isbn.to_isbn13(digits)) if isbn.is_valid(digits) else None


def as_country(value: str, languages: tuple[str, ...] = LANGUAGES) -> str | None:
    """Its code of two letters, from any of its ISO codes or from its name in the first language that knows it."""
    key = _country_key(value)
    return next((_countries(language)[key] for language in ("", *languages) if key in _countries(language)), None)


def _isbns(values: pa.Array) -> pa.Array:
    def members(cell: str) -> str:
        return ";".join(as_isbn(member) or member for member in re.split(identifiers.SEPARATOR, cell))

    return where_found(values, r"^.{1,12}$|^.{14}|\D", partial(_each, members))


def _dois(values: pa.Array) -> pa.Array:
    return replaced(_unquoted(values), (rf"^.*?({DOI}).*$", r"\1"))


def _web_addresses(values: pa.Array) -> pa.Array:
    """Without what leads to the same page: the scheme, "www", a usual port, a start page, a fragment and trackers."""
    return replaced(
        _unquoted(values),
        (r"(^|[ ;,|])(?:[a-z]+:)?//", r"\1"),
        (r"(^|[ ;,|])(?:www\d?|m)\.([^./]+\.)", r"\1\2"),
        (r"#[^!/ ][^ ]*$|[?&](?:utm_[a-z]+|fbclid|gclid)=[^&# ]*", ""),
        (r":(?:80|443)(/|$)", r"\1"),
        (r"/(?:(?:index|default)\.[a-z]{3,4})?$", ""),
    )


def _last_steps(values: pa.Array) -> pa.Array:
    return replaced(_web_addresses(values), (r"^[^/ ]+\.[a-z]{2,}/(?:.*[/=])?", ""))


def _country_codes(values: pa.Array) -> pa.Array:
    return _each(lambda value: as_country(value) or value, values)


def _numerals(values: pa.Array) -> pa.Array:
    def number(found: re.Match[str]) -> str:
        total = digits = 0
        for value in (int(unicodedata.numeric(character)) for character in found[0]):
            total, digits = (total + (digits or 1) * value, 0) if value >= 10 else (total, 10 * digits + value)
        return str(total + digits)

    return where_found(values, NUMERALS, partial(_each, partial(re.sub, NUMERALS, number)))


def _digit_runs(values: pa.Array, least: int, most: int) -> pa.Array:
    """As a list. Leading zeros do not count."""
    runs = replaced(values, (r"\D+0*|^0+", "  "), (rf"\b(?:\d{{{most + 1},}}|\d{{0,{least - 1}}})\b", ""))
    return pc.replace_substring_regex(pc.ascii_trim_whitespace(runs), " +", ";")


def _unquoted(values: pa.Array) -> pa.Array:
    return where_found(values, "%[0-9a-f]{2}", lambda quoted: fold(_each(unquote, quoted)))


def _each(rewrite: Callable[[str], str], values: pa.Array) -> pa.Array:
    return pa.array(map(rewrite, values.to_pylist()), values.type)


def _country_key(name: str) -> str:
    return re.sub(r"^the |\W", "", re.sub(r"\bst\b", "saint", name.replace("&", "and"))).lstrip("0")


@cache
def _countries(language: str) -> dict[str, str]:
    """By name. With no language, by ISO 3166's own codes and names."""
    import pycountry
    from babel import Locale

    if language:
        named = [(name, code) for code, name in Locale(language).territories.items() if code.isalpha()]
    else:
        parts = ("alpha_2", "alpha_3", "numeric", "name", "official_name", "common_name")
        named = [(getattr(one, part, ""), one.alpha_2) for one in pycountry.countries for part in parts]
        named.append(("UK", "GB"))  # The standard reserves it.
    folded = fold(pa.array([name for name, _ in named])).to_pylist()
    return {_country_key(name): code.lower() for name, (_, code) in zip(folded, named, strict=True) if name}


REWRITE: dict[Form, Callable[[pa.Array], pa.Array]] = {
    Form.PLAIN: lambda values: values,
    Form.ISBN: _isbns,
    Form.DOI: _dois,
    Form.WEB: _web_addresses,
    Form.LINKED_ID: _last_steps,
    Form.COUNTRY: _country_codes,
    Form.NUMERALS: _numerals,
    Form.WORDS: lambda values: replaced(values, (r" \S*\d{3}\S*|^\S*\d{3}\S* ?", "")),
}
