"""The values that a rule's condition tests, in standard form."""

import re

import pandas as pd
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.domain.settings.rules import Condition
from erl_core.intake.headers import require_columns
from erl_core.intake.pairing.matching import common_kind
from erl_core.intake.values import numbers
from erl_core.intake.values.columns import Column, column_of
from erl_core.intake.values.standard import Ambiguous, Coded, as_kind

_READ = {
    Kind.NUMBER: (f"^{numbers.PLAIN}$", "number", "12.5"),
    Kind.DATE: (r"^\d{4}(?:-\d\d){0,2}$", "date", "1984-03-07"),
    Kind.TIME: (r"^\d{4}-\d\d-\d\d$|\d\d:\d\d:\d\d", "time", "2024-03-07 14:30"),
    Kind.PLACE: (".", "latitude and longitude", "51.5, -0.12"),
}
"""The standard form of each kind that is read as more than text, what to call it, and an example."""


def operands(a: Records, b: Records, condition: Condition) -> tuple[Coded, Coded, Kind]:
    """The left and right side of the test. A constant is on the right, as a column of one row."""
    columns = _columns(a, b, condition)
    kind = _kind(columns, condition)
    left = columns[0].standard(kind)
    return left, columns[1].standard(kind) if condition.value is None else _constant(condition.value, kind), kind


def check_condition(a: Records, b: Records, condition: Condition) -> None:
    """Refuse a condition that could never hold on these files, because a value is not what the test needs."""
    columns = _columns(a, b, condition)
    kind = _kind(columns, condition)
    if condition.value is not None:
        check_constant(condition.value, kind)
    if condition.apart is not None:
        pattern, what, _ = _READ[kind]
        for column in columns:
            readable = pc.match_substring_regex(column.guessed(kind).values, ":" if kind is Kind.TIME else pattern)
            if len(column.folded.values) > 1 and not readable.true_count:
                raise InputError(
                    f"{column.file}, column “{column.name}” holds no {what}, so a rule cannot tell how many "
                    f"{condition.unit or 'units'} apart two records are. Choose another column or unit."
                )


def check_constant(value: str, kind: Kind) -> None:
    pattern, what, example = _READ.get(kind, (".", str(kind), ""))
    if not re.search(pattern, _constant(value, kind).values[-1].as_py()):
        cure = f"Write it as in {example}." if example else "It counts as blank, and no test holds on a blank."
        raise InputError(f"A rule cannot compare a column with “{value}”, which is no {what}. {cure}")


def kind_with_constant(kind: Kind, condition: Condition) -> Kind:
    """Codes that are ordered against a number, as house numbers may be, are read as numbers."""
    by_size = condition.op not in ("=", "!=") and re.fullmatch(numbers.PLAIN, condition.value or "")
    return Kind.NUMBER if by_size and kind not in (Kind.DATE, Kind.TIME) else kind


def _columns(a: Records, b: Records, condition: Condition) -> list[Column]:
    named = [(records, names) for records, names in ((a, condition.columns("a")), (b, condition.columns("b"))) if names]
    for records, names in named:
        require_columns(records.name, records.values.columns, names, "for a rule or constraint")
    return [column_of(records, *names) for records, names in named]


def _kind(columns: list[Column], condition: Condition) -> Kind:
    if condition.apart is not None:
        return condition.measures
    if condition.value is not None:
        return kind_with_constant(columns[0].kind, condition)
    return common_kind(columns[0].kind, columns[1].kind)


def _constant(value: str, kind: Kind) -> Coded:
    try:
        return as_kind(Coded.of(pd.Series([value])), kind, ReadOptions(), "")
    except Ambiguous:
        raise InputError(f"In a rule, “{value}” could be read in two ways. Write it as in {_READ[kind][2]}.") from None
