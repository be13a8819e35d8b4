"""Parts of the inputs, as inputs of their own."""

from dataclasses import replace

import pandas as pd

from erl_core.domain.records import Field, Inputs, Records
from erl_core.domain.settings.fields import SIDES
from erl_core.domain.stages import Rows


def subset(inputs: Inputs, a_rows: Rows, b_rows: Rows) -> Inputs:
    """Some rows of each side. One file stays one file when both sides are given the same array."""
    a = _take(inputs.a, a_rows)
    b = a if inputs.one_file and a_rows is b_rows else _take(inputs.b, b_rows)
    return Inputs(a, b, tuple(Field(f.pair, _values(f.a, a_rows), _values(f.b, b_rows)) for f in inputs.fields))


def one_side(inputs: Inputs, side: str, rows: Rows) -> Inputs:
    """Some rows of file "a" or "b", as one file to be linked to itself."""
    records = _take(getattr(inputs, side), rows)
    columns = [_values(getattr(f, side), rows) for f in inputs.fields]
    end = SIDES[side == "b"]
    fields = (Field(f.pair, c, c, (end, end)) for f, c in zip(inputs.fields, columns, strict=True))
    return Inputs(records, records, tuple(fields))


def _take(records: Records, rows: Rows) -> Records:
    values = records.values.iloc[rows].reset_index(drop=True)
    original = values if records.original is records.values else records.original.iloc[rows].reset_index(drop=True)
    return replace(records, ids=records.ids[rows], values=values, original=original)


def _values(columns: tuple[pd.Categorical, ...], rows: Rows) -> tuple[pd.Categorical, ...]:
    return tuple(column[rows].remove_unused_categories() for column in columns)
