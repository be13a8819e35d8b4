"""The analyst's preparation steps, replayed on a table."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.files import Extract, Filter, Join, Missing, ReadOptions, Replace, Split, Step
from erl_core.intake import patterns
from erl_core.intake.formats.layout import Table
from erl_core.intake.headers import require_columns
from erl_core.intake.values import dates, numbers
from erl_core.intake.values.standard import standardise
from erl_core.intake.values.text import fold


def prepare(table: Table, steps: Sequence[Step]) -> pd.DataFrame:
    """The cells after the steps. The index holds each row's position in the table."""
    values = table.cells
    for number, step in enumerate(steps, 1):
        require_columns(table.name, values.columns, columns_needed(step), f"for preparation step {number}")
        try:
            values = apply_step(step, values, table.read)
        except InputError as error:
            raise InputError(f"{table.name}, preparation step {number}: {error}") from None
        if values.empty:
            raise InputError(f"{table.name}, preparation step {number}: no row passes. Change or remove the filter.")
    return values


def columns_needed(step: Step) -> tuple[str, ...]:
    return step.columns if isinstance(step, Join) else (step.column,) if step.column else ()


def describe_step(step: Step) -> str:
    def listed(names: Sequence[str]) -> str:
        return ", ".join(f"“{name}”" for name in names)

    match step:
        case Split():
            return f"Split “{step.column}” at “{step.at}” into {listed(step.into)}"
        case Join():
            return f"Join {listed(step.columns)} into “{step.into}”"
        case Replace():
            return f"In “{step.column}”, replace {'the pattern ' * step.regex}“{step.find}” with “{step.by}”"
        case Extract():
            part = f"pattern “{step.pattern}”" if step.part == "pattern" else step.part
            part = part.replace(" ", f" {step.length} ") if step.part.endswith("characters") else part
            return f"Copy the {part} of “{step.column}” into “{step.into}”"
        case Missing():
            return f"Treat {listed(step.values)} as missing in {f'“{step.column}”' if step.column else 'every column'}"
        case Filter():
            return f"Keep the rows where “{step.column}” {step.test}" + f" “{step.value}”" * bool(step.value)


def apply_step(step: Step, values: pd.DataFrame, read: ReadOptions) -> pd.DataFrame:
    new: dict[str, pa.Array] = {}
    match step:
        case Split():
            rest = pa.array(values[step.column].str.strip())
            for name in step.into[:-1]:
                new[name] = _part(rest, rf"(?s)^(?P<part>.*?)(?:{_literal(step.at)}|$)")
                rest = _part(rest, rf"(?s){_literal(step.at)}(?P<part>.*)")
            new[step.into[-1]] = rest
        case Join():
            new[step.into] = pa.array(join_filled([values[column] for column in step.columns], step.separator))
        case Replace():
            replace = patterns.replace if step.regex else pc.replace_substring
            new[step.column] = replace(pa.array(values[step.column]), step.find, step.by)
        case Extract():
            new[step.into] = _extract(step, pa.array(values[step.column].str.strip()))
        case Missing():
            declared = fold(pa.array(step.values, pa.large_string()))
            for name in [step.column] if step.column else values.columns:
                cells = pa.array(values[name])
                new[name] = pc.if_else(pc.is_in(fold(cells), declared), "", cells)
        case Filter():
            return values[_passes(step, values[step.column], read).to_numpy(dtype=bool)]
    values = values.copy(deep=False)
    for name, cells in new.items():
        if name not in values.columns and name.casefold() in map(str.casefold, values.columns):
            raise InputError(f"“{name}” differs from another column's name only by letter case. Choose another.")
        values[name] = pd.array(cells, dtype="str")
    return values


def join_filled(columns: Sequence[pd.Series], separator: str = " ") -> pd.Series:
    """The values of each row side by side, with no separator around a blank."""
    joined, *rest = (column.str.strip() for column in columns)
    for column in rest:
        joined = (joined + separator + column).where((joined != "") & (column != ""), joined + column)
    return joined


def _literal(text: str) -> str:
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)


def _part(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.utf8_trim_whitespace(pc.struct_field(pc.extract_regex(cells, pattern), "part").fill_null(""))


def _extract(step: Extract, cells: pa.Array) -> pa.Array:
    match step.part:
        case "first characters":
            return pc.utf8_slice_codeunits(cells, 0, step.length)
        case "last characters":
            return pc.utf8_slice_codeunits(cells, -step.length)
        case "pattern":
            return pc.utf8_trim_whitespace(patterns.extract(cells, step.pattern))
    parts = {"first word": r"^[^\s\pZ]+", "last word": r"[^\s\pZ]+$", "first number": r"\p{Nd}+(?:[.,]\p{Nd}+)*"}
    return _part(cells, f"(?P<part>{parts[step.part]})")


def _passes(step: Filter, column: pd.Series, read: ReadOptions) -> pd.Series:
    cells = pd.Series(pd.array(fold(pa.array(column)), dtype="str"))
    value = fold(pa.array([step.value], pa.large_string()))[0].as_py()
    match step.test:
        case "is" | "is not":
            return (cells == value) == (step.test == "is")
        case "contains" | "does not contain":
            return cells.str.contains(value, regex=False) == (step.test == "contains")
        case "is filled" | "is blank":
            return (cells == "") == (step.test == "is blank")
    if re.fullmatch(dates.ISO, value):
        cells = pd.Series(standardise(column, Kind.DATE, read)).astype("str")
        cells = cells.where(cells.str.match(r"\d{4}"))
    elif re.fullmatch(numbers.PLAIN, value):
        cells = pd.to_numeric(pd.Series(standardise(column, Kind.NUMBER, read)).astype("str"), errors="coerce")
        value = float(value)
    else:
        raise InputError(f"“{step.value}” is neither a number such as 12.5 nor a date such as 2024-03-07.")
    return cells >= value if step.test == "is at least" else cells <= value
