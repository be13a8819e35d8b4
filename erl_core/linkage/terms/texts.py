"""Records as the transformers read them: lower-cased and stripped, but otherwise as they were written."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Inputs, Records
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.stages import Pairs, Rows

SEPARATOR = " [SEP] "
PROSE = 160
"""A field whose values have more characters than this, on average, is prose."""


def column_text(records: Records, columns: tuple[str, ...], rows: Rows | slice = slice(None)) -> pd.Series:
    """The values of a field's columns, joined by a space. A blank is the empty string."""
    text, *others = (records.values[column].iloc[rows].astype("str").str.strip() for column in columns)
    for other in others:
        text = (text + " " + other).str.strip()
    return text.str.lower().reset_index(drop=True)


def serialise(inputs: Inputs, pairs: Pairs, fields: Sequence[int] | None = None) -> tuple[list[str], list[str]]:
    """The A record and the B record of each pair, with all their fields, or those at these places, joined by [SEP]."""
    chosen = inputs.fields if fields is None else [inputs.fields[place] for place in fields]
    a = [column_text(inputs.a, field.pair.a, pairs.a) for field in chosen]
    b = [column_text(inputs.b, field.pair.b, pairs.b) for field in chosen]
    return _joined(a), _joined(b)


def brief_fields(inputs: Inputs) -> list[int]:
    """The places of the fields that are worth a transformer's time, names and titles first.

    Its work grows with the length of the text, so prose is left out where a name or a title identifies the record.
    """

    def length(records: Records, columns: tuple[str, ...]) -> float:
        lengths = column_text(records, columns, slice(None, None, 1 + len(records) // 5_000)).str.len()
        return lengths.sum() / max((lengths > 0).sum(), 1)

    fields = [field.pair for field in inputs.fields]
    prose = [max(length(inputs.a, field.a), length(inputs.b, field.b)) > PROSE for field in fields]
    short = [place for place in range(len(fields)) if not prose[place]]
    leading = [place for place in short if fields[place].kind in (Kind.TEXT, Kind.ORGANISATION, Kind.NAME)]
    if not leading:
        return short + [place for place in range(len(fields)) if prose[place]]
    return leading + [place for place in short if place not in leading]


def text_field(inputs: Inputs, name: str | None = None) -> FieldPair:
    """The field of this name, or else the first text field, or else all the fields as one."""
    fields = [field.pair for field in inputs.fields]
    if name is None:
        whole = FieldPair(a=sum((f.a for f in fields), ()), b=sum((f.b for f in fields), ()))
        return next((field for field in fields if field.kind.is_text), whole)
    for field in fields:
        if name == field.name or name in field.a:
            return field
    choices = ", ".join(field.name for field in fields)
    raise InputError(f'The setting blocking.field names "{name}", which is not a paired field. Choose from: {choices}.')


def distinct_texts(inputs: Inputs, field: FieldPair, pairs: Pairs) -> tuple[list[str], Rows, Rows]:
    """The distinct values of a field among these pairs, and each pair's A value and B value as positions in them."""
    (a_rows, a), (b_rows, b) = (np.unique(rows, return_inverse=True) for rows in (pairs.a, pairs.b))
    both = pd.concat([column_text(inputs.a, field.a, a_rows), column_text(inputs.b, field.b, b_rows)])
    codes, texts = pd.factorize(both)
    return list(texts), codes[a], codes[len(a_rows) + b]


def _joined(columns: list[pd.Series]) -> list[str]:
    return [SEPARATOR.join(values) for values in zip(*(column.tolist() for column in columns), strict=True)]
