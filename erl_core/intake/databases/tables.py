"""Whole tables, read from a database and written to one."""

import json
import os
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.binary import binary_text
from erl_core.intake.databases.connections import TIMESTAMPS
from erl_core.intake.databases.drivers import connect
from erl_core.intake.databases.locating import all_names, locate, no_such_table, split_target
from erl_core.intake.databases.targets import find_target
from erl_core.intake.formats import limits
from erl_core.intake.formats.typed import PRIMARY_KEY, TEXT, with_midnights

_ORIGIN = b"erlink.origin"


def table_names(address: Address) -> list[str]:
    with connect(address) as database:
        return all_names(database)


def read_database(address: Address) -> pa.Table:
    """As text. It is the result of one statement, so it shows the database at one moment."""
    with connect(address) as database:
        place = locate(database, address.table)
        if not (place or address.is_query):
            raise no_such_table(database, address)
        parts, rows, size = [], 0, 0
        with closing(database.select(place or address.table)) as batches:
            for part in batches:
                limits.check_shape(address.name, rows=(rows := rows + len(part)), columns=part.num_columns)
                limits.check_size(address.name, size := size + part.nbytes)
                parts.append(part)
        key = list(database.key(place)) if place else []
    columns = [_whole_column(parts, number) for number in range(parts[0].num_columns)]
    return pa.table(columns, parts[0].column_names, metadata={PRIMARY_KEY: json.dumps(key)})


def write_snapshot(address: Address, path: Path) -> None:
    """A Parquet file that says which of the operator's connections it came from. It never holds a URL."""
    import pyarrow.parquet as pq

    table = read_database(address)
    origin = {_ORIGIN: json.dumps([address.connection, address.table])} if address.connection else {}
    pq.write_table(table.replace_schema_metadata(table.schema.metadata | origin), path)


def origin_of(path: Path) -> tuple[str, str] | None:
    """The connection and the table of a snapshot."""
    import pyarrow.parquet as pq

    try:
        connection, table = json.loads((pq.read_schema(path).metadata or {})[_ORIGIN])
    except (OSError, KeyError, ValueError, TypeError):
        return None
    return str(connection), str(table)


def check_writable(address: Address, replace: bool) -> None:
    if (file := address.file) and not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise InputError(f"{address} cannot be written. Name a file in a folder that exists and that you may write to.")
    if address.is_query:
        raise InputError(f"{address} is a query, and a result needs a table. Give the table's name after the #.")
    if file and not file.exists():
        split_target(address, ["main"])
    else:
        with connect(address) as database:
            find_target(database, address, replace)


def write_database(parts: Iterator[pa.Table], address: Address, replace: bool) -> None:
    """Whole or not at all."""
    parts = map(_with_nulls, parts)
    first = next(parts)
    parts = chain([first], parts)
    with connect(address, writing=True) as database:
        place, kept, replacing = find_target(database, address, replace, first.schema)
        if kept:
            added = pa.schema([column for column in first.schema if column.name not in kept])
            database.refill(place, added, [name for name in kept if name not in first.column_names], parts)
        else:
            database.create(place, first.schema, parts, replacing=replacing)


def _whole_column(parts: list[pa.Table], number: int) -> pa.ChunkedArray:
    """Bytes and midnights are shown in one way throughout a column, so they wait until all of it is read."""
    chunks = [chunk for part in parts for chunk in part[number].chunks]
    if places := [place for place, chunk in enumerate(chunks) if chunk.type != TEXT]:
        text = binary_text(pa.concat_arrays([chunks[place] for place in places]))
        for place in places:
            chunks[place], text = text[: len(chunks[place])], text[len(chunks[place]) :]
    column = pa.chunked_array(chunks, TEXT)
    return with_midnights(column) if parts[0].field(number).metadata == TIMESTAMPS else column


def _with_nulls(table: pa.Table) -> pa.Table:
    """Numbers and truth values keep their types. All else is text, in which a blank is NULL."""

    def stored(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_floating(column.type):
            return column.cast(pa.string()).cast(pa.float64())  # So that a single-precision 0.1 stays 0.1.
        if pa.types.is_integer(column.type):
            return column.cast(pa.int64())
        if pa.types.is_boolean(column.type):
            return column
        text = column.cast(pa.large_string())
        return pc.if_else(pc.equal(text, ""), None, text)

    return pa.table([*map(stored, table.columns)], table.column_names)
