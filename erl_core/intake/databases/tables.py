"""Whole tables, read from a database and written to one."""

import difflib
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
from erl_core.intake.databases.connections import Connection, Place, connect
from erl_core.intake.formats import limits
from erl_core.intake.formats.typed import PRIMARY_KEY

_ORIGIN = b"erlink.origin"


def table_names(address: Address) -> list[str]:
    with connect(address) as database:
        return _all_names(database)


def read_database(address: Address) -> pa.Table:
    """As text. It is the result of one statement, so it shows the database at one moment."""
    with connect(address) as database:
        place, exists = _locate(database, address.table)
        if not (exists or address.is_query):
            names = _all_names(database)
            close = difflib.get_close_matches(address.table, names, n=1)
            listed = f"It has: {', '.join(names[:20]) or 'none'}{', …' if names[20:] else '.'}"
            raise InputError(f"{address}: there is no such table. {f'Did you mean “{close[0]}”?' if close else listed}")
        parts, rows, size = [], 0, 0
        with closing(database.select(place if exists else address.table)) as batches:
            for part in batches:
                limits.check_shape(address.name, rows=(rows := rows + len(part)), columns=part.num_columns)
                limits.check_size(address.name, size := size + part.nbytes)
                parts.append(part)
        key = list(database.key(place)) if exists else []
    return pa.concat_tables(parts).replace_schema_metadata({PRIMARY_KEY: json.dumps(key)})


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
    if not file or file.exists():
        with connect(address) as database:
            _target(database, address, replace)


def write_database(parts: Iterator[pa.Table], address: Address, replace: bool) -> None:
    """Whole or not at all. A table that keeps its columns keeps its grants, indexes and views too."""
    parts = map(_with_nulls, parts)
    first = next(parts)
    with connect(address, writing=True) as database:
        place, exists = _target(database, address, replace)
        if exists and database.is_marked(place) and database.columns(place) == first.column_names:
            database.clear(place)
        else:
            if exists:
                database.drop(place)
            database.create(place, first.schema)
        for part in chain([first], parts):
            database.insert(place, part)


def _target(database: Connection, address: Address, replace: bool) -> tuple[Place, bool]:
    place, exists = _locate(database, address.table)
    if exists and not (replace or database.is_marked(place)):
        cure = "" if address.connection else ", or allow it with --replace or replace=True"
        raise InputError(f"{address} exists, and erlink did not make it. Choose another name{cure}.")
    return place, exists


def _locate(database: Connection, name: str) -> tuple[Place, bool]:
    """The table, and whether it exists. A dot is part of a name, unless a schema of that name stands before it."""
    schema, _, rest = name.partition(".")
    places = [Place(None, name)]
    if rest and schema in (schemas := database.schemas()):
        places.append(Place(schema if schema != schemas[0] else None, rest))
    for place in places:
        names = database.names(place.schema)
        alike = [one for one in names if one.casefold() == place.name.casefold()]
        if place.name in names or len(alike) == 1:
            return (place if place.name in names else place._replace(name=alike[0])), True
    return places[-1], False


def _all_names(database: Connection) -> list[str]:
    others = database.schemas()[1:]
    named = (f"{schema}.{name}" for schema in sorted(others) for name in sorted(database.names(schema)))
    return [*sorted(database.names(None)), *named]


def _with_nulls(table: pa.Table) -> pa.Table:
    """Numbers and truth values keep their types. All else is text, in which a blank is NULL."""

    def stored(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_floating(column.type):
            return column.cast(pa.string()).cast(pa.float64())  # So that a single-precision 0.1 stays 0.1.
        if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
            return column
        text = column.cast(pa.large_string())
        return pc.if_else(pc.equal(text, ""), None, text)

    return pa.table([*map(stored, table.columns)], table.column_names)
