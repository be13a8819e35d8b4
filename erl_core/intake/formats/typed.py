"""Sources whose cells have types: DataFrames, Parquet and JSON Lines. Each cell becomes the text that a person sees."""

import datetime as dt
import io
import json
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.formats import limits
from erl_core.intake.formats.layout import Grid

TEXT = pa.large_string()
PRIMARY_KEY = b"erlink.primary_key"
"""In the metadata of a table that was read from a database."""


def cell_text(value: Any) -> str:
    """Whole numbers have no ".0" and dates no midnight, since neither was ever typed. With a zone it is a moment."""
    match value:
        case str():
            return value
        case list() | tuple() | np.ndarray():
            return ", ".join(filter(None, map(cell_text, value)))
        case dict():
            return ", ".join(filter(None, map(cell_text, value.values())))
        case bytes():
            return value.decode(errors="backslashreplace")
        case _ if pd.isna(value):
            return ""
        case bool() | np.bool_():
            return str(value).lower()
        case float() | np.floating():
            digits = None if float(value).is_integer() else 15
            return np.format_float_positional(value, digits, fractional=False, trim="-")
        case Decimal():
            # Two places are how money is written. More zeros only pad the value to its column's scale.
            whole, _, places = f"{value:f}".partition(".")
            return f"{whole}.{places.rstrip('0') if len(places) > 2 else places}" if places.strip("0") else whole
        case dt.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def with_midnights(timestamps: pa.ChunkedArray) -> pa.ChunkedArray:
    """Where most have a time of day, midnight is one too."""
    dates = pc.match_substring_regex(timestamps, r"^\d{4}-\d\d-\d\d$")
    if 0 < (pc.sum(dates).as_py() or 0) < pc.sum(pc.match_substring(timestamps, ":")).as_py():
        return pc.if_else(dates, pc.binary_replace_slice(timestamps, 10, 10, " 00:00:00"), timestamps)
    return timestamps


def read_frame(frame: pd.DataFrame, name: str, options: ReadOptions) -> Grid:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    limits.check_shape(name, rows=len(frame), columns=frame.shape[1])
    texts = ((_series_text(column), column.dtype.kind == "M") for _, column in frame.items())
    columns = [with_midnights(text) if timestamps else text for text, timestamps in texts]
    return Grid("DataFrame", [cell_text(label) for label in frame.columns], columns, options.but(header_row=None))


def read_arrow(table: pa.Table, options: ReadOptions) -> Grid:
    kept = [place for place, label in enumerate(table.column_names) if not label.startswith("__index_level_")]
    columns = [_column_text(table.column(place)) for place in kept]
    header, options = [table.column_names[place] for place in kept], options.but(header_row=None)
    if key := (table.schema.metadata or {}).get(PRIMARY_KEY):
        return Grid("a database table", header, columns, options, key=tuple(json.loads(key)))
    return Grid("Parquet", header, columns, options)


def read_json_lines(data: bytes, name: str, options: ReadOptions) -> Grid:
    """A nested object becomes columns such as address.town. Numbers keep the digits that they were written with."""
    columns: dict[str, list[str]] = {}
    number = 0
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"), 1):
        try:
            record = json.loads(line, parse_int=str, parse_float=str) if line.strip() else {}
            cells = _flatten(record) if isinstance(record, dict) else None
        except (ValueError, RecursionError):
            cells = None
        if cells is None:
            raise InputError(f"{name}, line {number}: this is not a JSON object. Put one whole record on each line.")
        for label, cell in cells.items():
            column = columns.setdefault(label, [])
            column.extend([""] * (number - 1 - len(column)))
            column.append(cell)
        limits.check_shape(name, columns=len(columns))
    try:
        arrays = [pa.chunked_array([column + [""] * (number - len(column))], TEXT) for column in columns.values()]
    except UnicodeError as error:
        raise InputError(f"{name} holds half a character, in {error.args[1][:50]!a}. Mend that value.") from None
    return Grid("JSON Lines", list(columns), arrays, options.but(header_row=None))


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    cells: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells |= _flatten(value, f"{prefix}{key}.")
        else:
            cells[prefix + key] = cell_text(value)
    return cells


def _column_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pa.chunked_array([*map(arrow_text, column.chunks)], TEXT)
    return with_midnights(text) if pa.types.is_timestamp(column.type) else text


def _series_text(column: pd.Series) -> pa.ChunkedArray:
    if isinstance(column.dtype, pd.StringDtype | pd.ArrowDtype) or pd.api.types.is_integer_dtype(column.dtype):
        text = arrow_text(pa.array(column))
        return text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])
    return pa.chunked_array([[cell_text(value) for value in column.array]], TEXT)


def arrow_text(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_duration(kind):
        # Databases write infinity as the largest number that fits.
        ticks, most = column.cast(f"int{kind.bit_width}"), 2 ** (kind.bit_width - 1) - 1
        late, early = pc.equal(ticks, most).fill_null(False), pc.less_equal(ticks, -most).fill_null(False)
        text = _finite_text(pc.if_else(pc.or_(late, early), None, column))
        return pc.if_else(late, "infinity", pc.if_else(early, "-infinity", text))
    return _finite_text(column)


def _finite_text(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_integer(kind) or kind == pa.date32():
        return column.cast(TEXT).fill_null("")
    values = column.to_numpy(zero_copy_only=False) if pa.types.is_floating(kind) else map(_python_value, column)
    return pa.array([cell_text(value) for value in values], TEXT)


def _python_value(cell: pa.Scalar) -> Any:
    try:
        return cell.as_py()
    except OverflowError:
        # Python's dates end with the year 9999, and NumPy's do not.
        if isinstance(cell, pa.StructScalar):
            return [*map(_python_value, cell.values())]
        if isinstance(cell, pa.ListScalar):
            return arrow_text(cell.values).to_pylist()
        return str(pa.repeat(cell, 1).to_numpy(zero_copy_only=False)[0]).replace("T", " ")
