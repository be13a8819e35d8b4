"""Reading PostgreSQL through COPY, several times as fast as by rows, and with dates that Python does not have."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from erl_core.intake.formats.typed import TEXT

BATCH = 8192
_MIDNIGHT = [(r" 00:00:00([-+][\d:]+)?$", "")]
_AS_IN_FILES = {
    "bool": [("^t$", "true"), ("^f$", "false")],
    "bpchar": [(" +$", "")],
    "numeric": [(r"\.0+$", ""), (r"(\.[1-9])00+$|(\.\d+[1-9])0+$", r"\1\2"), ("^NaN$", "")],
    "timestamp": _MIDNIGHT,
    "timestamptz": _MIDNIGHT,
}
"""What `cell_text` would give for the same value."""


def copy_out(connection: Any, query: str) -> Iterator[pa.Table]:
    query = f"(\n{query.strip().rstrip(';')}\n)"
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL DateStyle = ISO")
        # Binary results make the server refuse a query that is several statements.
        columns = cursor.execute(f"SELECT * FROM {query} AS query LIMIT 0", binary=True).description
        yield pa.table([pa.array([], TEXT)] * len(columns), [column.name for column in columns])
        with cursor.copy(f"COPY {query} TO STDOUT (FORMAT csv)") as copy:
            rows = iter(copy)
            while lines := _joined(islice(rows, BATCH)):
                yield _parsed(lines, columns)


def _joined(rows: Iterator[memoryview]) -> bytes:
    """`bytes.join` would hold every row's object at once, which keeps the garbage collector busy."""
    lines = io.BytesIO()
    lines.writelines(rows)
    return lines.getvalue()


def _parsed(lines: bytes, columns: list[psycopg.Column]) -> pa.Table:
    names = [str(place) for place in range(len(columns))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(lines),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(lines) + 1),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
    )
    tidied = []
    for cells, column in zip(table.columns, columns, strict=True):
        kind = psycopg.postgres.types.get(column.type_code)
        for pattern, by in _AS_IN_FILES.get(kind.name if kind else "", ()):
            cells = pc.replace_substring_regex(cells, pattern, by)
        tidied.append(cells)
    return pa.table(tidied, [column.name for column in columns])
