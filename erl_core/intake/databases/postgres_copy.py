"""Reading PostgreSQL through COPY, several times as fast as by rows, and with dates that Python does not have."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from erl_core.intake.databases.connections import no_rows
from erl_core.intake.formats.typed import TEXT, arrow_text

BATCH = 8192
_AS_IN_FILES = {
    "bool": [("^t$", "true"), ("^f$", "false")],
    "bpchar": [(" +$", "")],
    "numeric": [(r"\.0+$", ""), (r"(\.[1-9])00+$|(\.\d+[1-9])0+$", r"\1\2"), ("^NaN$", "")],
    "timestamp": [(" 00:00:00$", "")],
    "timestamptz": [(r"(:\d\d(\.\d+)?[-+]\d\d)$", r"\1:00")],
}
"""What `cell_text` would give for the same value."""
_ELEMENT = re.compile(r'(?s)^\[[-\d:\[\]]+=|"((?:[^"\\]|\\.)*)"|NULL(?=[,}])|([^{},]+)')
"""In an array: its bounds, an element in quotes, a missing one, or a bare one."""
_TYPES = """
    SELECT own.oid, coalesce(element.typname, own.typname), element.oid IS NOT NULL
    FROM pg_type AS own LEFT JOIN pg_type AS element ON element.typarray = own.oid WHERE own.oid = ANY(%s)
"""


def copy_out(connection: Any, query: str) -> Iterator[pa.Table]:
    query = f"(\n{query.strip().rstrip(';')}\n)"
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex")
        # Binary results make the server refuse a query that is several statements.
        columns = cursor.execute(f"SELECT * FROM {query} AS query LIMIT 0", binary=True).description
        header, codes = [column.name for column in columns], [column.type_code for column in columns]
        types = {code: (kind, is_array) for code, kind, is_array in cursor.execute(_TYPES, [codes])}
        yield no_rows(header, (types[code] == ("timestamp", False) for code in codes))
        with cursor.copy(f"COPY {query} TO STDOUT (FORMAT csv)") as copy:
            rows = iter(copy)
            while lines := _joined(islice(rows, BATCH)):
                parsed = zip(_parsed(lines, len(header)), codes, strict=True)
                yield pa.table([_as_in_files(cells, *types[code]) for cells, code in parsed], header)


def _joined(rows: Iterator[memoryview]) -> bytes:
    """`bytes.join` would hold every row's object at once, which keeps the garbage collector busy."""
    lines = io.BytesIO()
    lines.writelines(rows)
    return lines.getvalue()


def _parsed(lines: bytes, width: int) -> list[pa.Array]:
    names = [str(place) for place in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(lines),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(lines) + 1),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
    )
    return [column.combine_chunks() for column in table.columns]


def _as_in_files(cells: pa.Array, kind: str, is_array: bool = False) -> pa.Array:
    if is_array:
        lists = pa.array([*map(_elements, cells.to_pylist())], pa.list_(TEXT))
        lists = pa.ListArray.from_arrays(lists.offsets, _as_in_files(lists.values, kind))
        return pc.binary_join(lists, pa.scalar(", ", TEXT))
    if kind in ("float4", "float8"):
        unusual = pc.match_substring_regex(cells, r"[a-z]|.{17}")  # An exponent, NaN, or over 15 digits.
        return pc.replace_with_mask(cells, unusual, arrow_text(cells.filter(unusual).cast(pa.float64())))
    for pattern, by in _AS_IN_FILES.get(kind, ()):
        cells = pc.replace_substring_regex(cells, pattern, by)
    return cells


def _elements(array: str) -> list[str]:
    return [bare or re.sub(r"(?s)\\(.)", r"\1", quoted) for quoted, bare in _ELEMENT.findall(array) if quoted or bare]
