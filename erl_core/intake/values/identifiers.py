"""Codes, telephone numbers and email addresses. A cell may list several, which are sorted with a space between them."""

from collections.abc import Callable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.intake.values.words import blanked, lacks, replaced, where_found

SEPARATOR = r" ?(?:[;|]|\*\*+|, | or ) ?"

_MOBILE_IN_BRAZIL = r"(?:[14689][1-9]|2[12478]|3[1-578]|5[13-5]|7[13-579])9\d{8}"


def standard_codes(values: pa.Array) -> pa.Array:
    return _of_members(replaced(values, (r"(\w{3}) / (\w{3})|,(\w{4})", r"\1;\2\3")), _code)


def standard_phones(values: pa.Array) -> pa.Array:
    # A slash after a few digits ends an area code, and after many a number.
    return _of_members(replaced(values, (r"((?:\d[-. ()]*){8})[/,]([-. (+]*(?:\d[-. ()]*){7})", r"\1;\2")), _phone)


def standard_emails(values: pa.Array) -> pa.Array:
    return _of_members(replaced(values, (r"(@[\w.-]+\.\w+>?)[ ,/]+", r"\1;"), (r"[^;<]*<", "")), _email)


def _code(values: pa.Array) -> pa.Array:
    """Spreadsheets drop leading zeros and may add ".0", so neither can count as a difference. Nor can a mask."""
    values = replaced(values, (r"^x{3}[-x ]*(\d{4})$", r"\1"), (r"\.0$|[^\pL\pN]+", ""))
    values = pc.if_else(pc.ascii_is_decimal(values), pc.ascii_ltrim(values, "0"), values)
    return blanked(values, r"^(?:9{5,}|1{7,}|1234567890?)$")


def _phone(values: pa.Array) -> pa.Array:
    """The national number: the same with a country's calling code, a trunk prefix or neither."""
    dialled = replaced(
        values,
        # The grouping of eleven digits tells an area code of two from a trunk prefix before one of three.
        (r"^\((\d\d)\)( ?9[-. ]?\d{4}[-. ]?\d{4})", r"0\1\2"),
        (r"^[78][- (]+([349]9\d\b(?:[- )]*\d){7})$", r"+7\1"),
        (r"\.0$|(\d) ?(?:x|ext|#).*|[^\d+]", r"\1"),
        (r"^(?:00|011)(\d{10})", r"+\1"),
    )
    dialled = where_found(dialled, r"^[2-9]\d{10}", _with_plus)
    national = pc.ascii_ltrim(replaced(dialled, (rf"^\+(?:{_calling_codes()})|\+", "")), "0")
    # A 1 or an 8 before ten digits may be a trunk prefix or part of the number, and is left out either way.
    national = replaced(national, (rf"^({_MOBILE_IN_BRAZIL})$|^[18](\d{{10}})$", r"\1\2"), (r"^0", ""))
    return blanked(national, r"^(?:9+|1+|1?234567890?)$")


def _with_plus(digits: pa.Array) -> pa.Array:
    """Eleven digits or more begin with a calling code whose plus sign a spreadsheet has dropped.

    Brazil's mobiles have eleven of their own. A number of their form is one, unless most of the others are not.
    """
    brazilian = pc.match_substring_regex(digits, rf"^{_MOBILE_IN_BRAZIL}$")
    eleven = pc.equal(pc.binary_length(digits), 11).true_count
    prefixed = replaced(digits, (r"^8(\d{10})$", r"7\1"), (rf"^(?:{_calling_codes()})\d{{9,}}$", r"+\0"))
    return pc.if_else(brazilian, digits, prefixed) if 2 * brazilian.true_count >= eleven else prefixed


def _email(values: pa.Array) -> pa.Array:
    values = replaced(values, (r">.*$|^ ?mailto:| ", ""), (r"@googlemail\.com$", "@gmail.com"))
    return blanked(values, r"^(?:no|none|no-?e?mail|no-?reply|unknown|na|null)@")


def _of_members(values: pa.Array, standard: Callable[[pa.Array], pa.Array]) -> pa.Array:
    result = standard(values)
    if lacks(values, SEPARATOR):
        return result
    listed = pc.match_substring_regex(values, rf"\w\w\w.*{SEPARATOR}.*\w\w\w")
    if not listed.true_count:
        return result
    split = pc.split_pattern_regex(values.filter(listed), SEPARATOR)
    members = pa.LargeListArray.from_arrays(split.offsets.cast(pa.int64()), standard(split.flatten()))
    joined = [" ".join(sorted(set(cell) - {""})) for cell in members.to_pylist()]
    return pc.replace_with_mask(result, listed, pa.array(joined, values.type))


@cache
def _calling_codes() -> str:
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    return "|".join(map(str, COUNTRY_CODE_TO_REGION_CODE))
