"""Parquet: one file, or a folder of parts such as Spark, Hive, DuckDB and pandas write."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.formats import limits
from erl_core.intake.formats.layout import Grid
from erl_core.intake.formats.typed import TEXT, arrow_text, read_arrow, with_midnights

LOGS = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "_spark_metadata": "the output of a Spark stream",
    "_temporary": "the output of a job that has not finished",
}
"""Beside a folder of such a name lie files whose rows were deleted, replaced or never committed."""

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(path: Path, name: str, options: ReadOptions) -> Grid:
    parts: list[pa.Table] = []
    moments: set[int] = set()
    rows = size = 0
    for part in _parts(path, name) if path.is_dir() else [path]:
        inside = part.relative_to(path)
        called = f"{name}/{inside.as_posix()}" if inside.name else name
        try:
            # In nanoseconds, the timestamps of Spark, Hive and Impala would wrap around outside 1677 to 2262.
            with pq.ParquetFile(part, coerce_int96_timestamp_unit="us") as file:
                schema = file.schema_arrow
                limits.check_shape(name, rows=rows + file.metadata.num_rows, columns=len(schema))
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                limits.check_size(name, size + sum(group.total_byte_size for group in groups))
                batches = [pa.table([pa.array([], TEXT)] * len(schema), schema.names)]
                # Parquet packs repeated values so well that only reading it shows how large it is.
                for batch in file.iter_batches(2048):
                    limits.check_size(name, size := size + batch.nbytes)
                    batches.append(
                        pa.table([_checked_text(name, cells, rows) for cells in batch.columns], schema.names)
                    )
                    rows += len(batch)
            table = _with_partitions(_with_range_index(pa.concat_tables(batches), schema, called), inside)
        except (pa.ArrowException, OSError, json.JSONDecodeError):
            raise InputError(f"{called} is a damaged or incomplete Parquet file. Export it again.") from None
        moments = moments if parts else {at for at, field in enumerate(schema) if pa.types.is_timestamp(field.type)}
        parts.append(_in_order(table, parts[0].column_names, called) if parts else table)
    if not parts:
        raise InputError(
            f"{name} is not an ordinary file, but a folder without Parquet files. Give the path of a file."
        )
    table = pa.concat_tables(parts)
    columns = [with_midnights(cells) if at in moments else cells for at, cells in enumerate(table.columns)]
    return read_arrow(pa.table(columns, table.column_names, metadata=schema.metadata), options)


def logged_table(name: str, log: str) -> InputError:
    return InputError(
        f"{name} is {LOGS[log]}, whose files may hold rows that are not in the table. "
        "Export the table as plain Parquet with the program that wrote it."
    )


def range_indexes(pandas_metadata: dict[str, Any], header: list[str]) -> dict[str, range]:
    """pandas stores a named index of evenly spaced integers as its start, stop and step, and in no column."""
    return {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in pandas_metadata.get("index_columns", ())
        if isinstance(index, dict) and index["name"] is not None and str(index["name"]) not in header
    }


def is_hidden(entry: str) -> bool:
    """Hadoop keeps its markers and checksums behind a _ or a dot."""
    return entry.startswith(("_", ".")) and "=" not in entry


def _parts(folder: Path, name: str) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.name in LOGS:
            raise logged_table(name, entry.name)
    for entry in sorted(folder.iterdir()):
        if is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _parts(entry, name)
        elif _is_parquet(entry):
            yield entry
        else:
            raise InputError(
                f"{name} is a folder, and “{entry.name}” in it is no Parquet file. Give the path of one file, or of a "
                "folder that holds nothing but the Parquet parts of one table."
            )


def _is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _checked_text(name: str, column: pa.Array, rows_before: int) -> pa.Array:
    column.validate(full=True)
    text = arrow_text(column)
    if (long := pc.index(pc.greater(pc.utf8_length(text), limits.CELL_CHARACTERS), True).as_py()) >= 0:
        raise limits.long_cell(name, rows_before + long + 1)
    return text


def _with_range_index(table: pa.Table, schema: pa.Schema, name: str) -> pa.Table:
    for column, ids in range_indexes(schema.pandas_metadata or {}, schema.names).items():
        if len(ids) != len(table):
            raise InputError(
                f"{name} has lost its index “{column}”, which pandas stored for {len(ids):,} rows and not for these "
                f"{len(table):,}. Save the table again, with index=True."
            )
        table = table.append_column(column, pa.array(ids, pa.int64()).cast(TEXT))
    return table


def _with_partitions(table: pa.Table, inside: Path) -> pa.Table:
    """A folder such as year=2024 holds a column's value, which its files leave out."""
    for folder in inside.parent.parts:
        column, is_partition, value = map(unquote, folder.partition("="))
        if is_partition and column not in table.column_names:
            cell = pa.scalar("" if value == _NULL_PARTITION else value, TEXT)
            table = table.append_column(column, pa.repeat(cell, len(table)))
    return table


def _in_order(table: pa.Table, header: list[str], name: str) -> pa.Table:
    if table.column_names == header:
        return table
    if sorted(table.column_names) != sorted(set(header)):
        raise InputError(f"{name} has other columns than the files before it. Give a folder with one table's parts.")
    return table.select(header)
