"""Numbers as people write them, as plain decimals."""

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.intake.values.words import narrowed

PLAIN = r"-?\d+(?:\.\d+)?"

_CURRENCY = "usd|eur|gbp|chf|jpy|cny|rmb|cad|aud|nzd|inr|rs|sek|nok|dkk|kr|pln|zl|czk|kc|huf|rub|руб|brl|mxn|zar|元|円"
_DECORATION = rf"(?:us|[acr])?\p{{Sc}}|^(?:{_CURRENCY})\.?|(?:{_CURRENCY})\.?$|[%' ]|[.,]-+$|^\+"


def bare(values: pa.Array) -> pa.Array:
    """Without currency or grouping spaces, and with any minus sign in front."""
    values = pc.replace_substring_regex(values, narrowed(_DECORATION, values), "")
    return pc.replace_substring_regex(values, r"^(?:\(([\d.,]+)\)|([\d.,]+)-|−([\d.,]+))$", r"-\1\2\3")


def decimal_mark(values: pa.Array) -> str | None:
    """The mark that the bare values show. None when all that have one are like 1,234, which could be either."""

    def evidence(mark: str, other: str) -> int:
        decimals = rf"\{mark}(?:\d\d?|\d{{4,}})$|(?:^-?0?|\d{{4}}|\{other}\d{{3}})\{mark}\d+$"
        return int(pc.match_substring_regex(values, rf"{decimals}|\{other}\d{{3}}\{other}\d{{3}}$").true_count)

    point, comma = evidence(".", ","), evidence(",", ".")
    if point == comma and pc.match_substring_regex(values, r"^-?\d+[.,]\d{3}$").true_count:
        return None
    return "," if comma > point else "."


def to_plain(values: pa.Array, mark: str) -> pa.Array:
    """Plain decimals from bare values, and null where a value is no number."""
    group = "," if mark == "." else "."
    grouped = pc.match_substring_regex(values, rf"^-?\d{{1,3}}(?:\{group}\d{{2,3}})*\{group}\d{{3}}(?:\{mark}\d*)?$")
    values = pc.replace_substring(pc.if_else(grouped, pc.replace_substring(values, group, ""), values), ",", ".")
    valid = pc.match_substring_regex(values, r"^-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?$")
    number = pc.if_else(valid, values, None).cast(pa.float64())
    # Arrow writes large and small numbers with an exponent, which is rare enough to mend one by one.
    text = number.cast(values.type)
    exponent = pc.match_substring(text, "e").fill_null(False)
    mended = [f"{value:.12f}".rstrip("0").rstrip(".") for value in number.filter(exponent).to_pylist()]
    return pc.replace_with_mask(text, exponent, pa.array(mended, values.type))
