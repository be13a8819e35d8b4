"""The settings of a run: those that the user gave, completed by what the files show."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, Kind, Side, without
from erl_core.domain.settings.rules import Rule
from erl_core.domain.sources import STACKED
from erl_core.intake.conditions import check_condition
from erl_core.intake.headers import require_columns
from erl_core.intake.pairing.learning import with_conventions
from erl_core.intake.pairing.spellings import with_wording
from erl_core.intake.pairing.suggesting import suggest_fields
from erl_core.intake.values import dates, numbers
from erl_core.intake.values.columns import column_of

Option = Literal["date_order", "decimal"]
_OPTIONS: dict[Kind, Option] = {Kind.DATE: "date_order", Kind.TIME: "date_order", Kind.NUMBER: "decimal"}


def settle(a: Records, b: Records, settings: Settings, fitted: Settings | None = None) -> Settings:
    """With the fields, what they learn, and how each file writes dates and numbers. With one file, pass it twice.

    `fitted` are the settings of a model that is to be applied. Its files may have had columns that these lack.
    """
    if a.format == STACKED:  # Each linkage among the sources settles its own.
        return settings
    new = [name for name in settings.ignore if fitted is None or name not in fitted.ignore]
    files = a.name if a is b else f"{a.name}, like {b.name},"
    require_columns(files, dict.fromkeys([*a.values, *b.values]), new, "to ignore")
    if fitted is None:
        fields = chosen_fields(a, b, settings)
        settings = settings.but(
            fields=with_wording(a, b, with_conventions(a, b, fields) if settings.fields else fields)
        )
    else:
        settings = settings.completed_by(fitted)
        if compared := [name for pair in settings.fields for name in pair.a + pair.b if name in settings.ignore]:
            raise InputError(f"The saved model compares “{compared[0]}”. To ignore that column, fit a new model.")
    settings = settings.but(rules=tuple(_in_both(a, b, rule, settings.fields) for rule in settings.rules))
    for rule in (rule for rule in settings.rules if fitted is None or rule not in fitted.rules):
        for condition in rule.when:
            check_condition(a, b, condition)
    sources = {}
    for side, records in _sides(a, b):
        source = getattr(settings, side)
        for option, ways in _ways(records, settings, side, a is b).items():
            given = getattr(source.read, option)
            inherited = fitted is not None and given == getattr(getattr(fitted, side).read, option)
            # What a model's file showed gives way to what this one shows, also for its columns that show nothing.
            shown = ways - {None} if inherited else ways if given is None else set()
            if len(shown) == 1:
                source = source.but(read=source.read.but(**{option: shown.pop()}))
        sources[side] = source
    return settings.but(**sources)


def chosen_fields(a: Records, b: Records, settings: Settings) -> tuple[FieldPair, ...]:
    """The fields of the settings, or the suggested ones when they name none, without the columns to ignore."""
    for pair in settings.fields:
        for records, names in ((a, pair.a), (b, pair.b)):
            require_columns(records.name, records.values.columns, names, "to compare")
    if pairs := without(settings.fields, settings.ignore) if settings.fields else suggest_fields(a, b, settings.ignore):
        return pairs
    if settings.ignore:
        raise InputError(f"Without {', '.join(settings.ignore)}, nothing is left to compare. Ignore fewer columns.")
    sheets = "".join(records.sheets_unread for _, records in _sides(a, b))
    raise InputError(f"{no_fields(a.name, None if a is b else b.name)}{sheets}")


def no_fields(a: str, b: str | None) -> InputError:
    cure = "on the Data screen, or as [[fields]] in a settings file"
    if b is None:
        return InputError(f"{a} has no column that could show duplicates. Choose the fields to compare {cure}.")
    return InputError(
        f"{a} and {b} have no field in common: no column of one looks like a column of the other. "
        f"Check that they are the right files, or pair the columns yourself {cure}."
    )


def as_written(a: Records, b: Records, settings: Settings) -> tuple[Records, Records]:
    """The same records, with dates and numbers that could be read in two ways read as the settings say."""
    result = []
    for side, records in _sides(a, b):
        read = getattr(settings, side).read
        told = {option: getattr(read, option) for option in _OPTIONS.values()}
        told = {option: way for option, way in told.items() if way not in (None, getattr(records.read, option))}
        ways = _ways(records, settings, side, a is b) if told else {}
        doubtful = any(None in ways[option] for option in told)
        result.append(replace(records, read=records.read.but(**told)) if doubtful else records)
    return result[0], result[-1]


def _in_both(a: Records, b: Records, rule: Rule, fields: tuple[FieldPair, ...]) -> Rule:
    """A distinct column may be named as either file calls it, if it is compared with one column of the other."""
    name = rule.when[0].a
    if not rule.is_distinct or name != rule.when[0].b or (name in a.values and name in b.values):
        return rule
    both = [(*pair.a, *pair.b) for pair in fields if len(pair.a) == len(pair.b) == 1]
    return next((Rule.distinct(*names) for names in both if name in names), rule)


def _sides(a: Records, b: Records) -> list[tuple[Side, Records]]:
    return [("a", a)] if a is b else [("a", a), ("b", b)]


def _ways(records: Records, settings: Settings, side: Side, one_file: bool) -> dict[Option, set[str | None]]:
    """How the columns in use write dates and numbers. None stands for a column whose values do not show it."""
    ways: dict[Option, set[str | None]] = {"date_order": set(), "decimal": set()}
    for each in ("a", "b") if one_file else (side,):
        for names, kind in _in_use(records, settings, each):
            if kind in _OPTIONS:
                values = column_of(records, *names).folded.values
                values = values[:: len(values) // 5000 + 1]
                ways[_OPTIONS[kind]] |= _decimal_marks(values) if kind is Kind.NUMBER else _date_orders(values)
    return ways


def _in_use(records: Records, settings: Settings, side: Side) -> Iterator[tuple[tuple[str, ...], Kind]]:
    for pair in settings.fields:
        if {*getattr(pair, side)} <= {*records.values.columns}:
            yield from ((names, pair.kind_of(side)) for names in pair.parts(side))
    for name in settings.tested_columns(side):
        if name in records.values:
            yield (name,), column_of(records, name).kind


def _date_orders(values: pa.Array) -> set[str | None]:
    if (day_first := dates.day_is_first(values)) is None:
        return {None}
    some = values[:: len(values) // 200 + 1]
    matters = not dates.to_iso(some, True).equals(dates.to_iso(some, False))
    return {"day-first" if day_first else "month-first"} if matters else set()


def _decimal_marks(values: pa.Array) -> set[str | None]:
    bare = numbers.bare(values)
    return {numbers.decimal_mark(bare)} if pc.match_substring_regex(bare, r"\d[.,]\d").true_count else set()
