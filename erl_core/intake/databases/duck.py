"""DuckDB files, for which SQLAlchemy has no dialect of its own."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import duckdb
import pyarrow as pa

from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.connections import MARK, Column, Connection, Existing, Place, no_rows
from erl_core.intake.formats.typed import arrow_text

_IN_SCHEMA = "database_name = current_database() AND schema_name = coalesce(?, current_schema())"
_OF_TABLE = f"{_IN_SCHEMA} AND table_name = ?"
_OLDEST_FORMAT = {"storage_compatibility_version": "v1.0.0"}
"""For a new file, which every DuckDB since then opens. A file that exists keeps its format."""
_HOLDS = {"VARCHAR": str, "BOOLEAN": bool, "DOUBLE": float, "FLOAT": float, "DECIMAL": Decimal}
_HOLDS |= {sign + size: int for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")}
_SHOWN_BY_DUCKDB = ("bit", "bignum", "hugeint", "uhugeint", "interval", "time with time zone")
"""Through Arrow, these would come as raw bytes or lose a part."""


@contextmanager
def connected(address: Address, writing: bool) -> Iterator[Connection]:
    config: dict[str, Any] = {"autoinstall_known_extensions": False}
    if address.file and not address.file.exists():
        config |= _OLDEST_FORMAT
    try:
        with duckdb.connect(str(address.file), not writing, config) as database:
            database.begin()
            yield _Duck(database)
            database.commit()
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise address.refusal("written" if writing else "read", error) from None


@dataclass(frozen=True)
class _Duck:
    database: duckdb.DuckDBPyConnection

    def database_of(self, schema: str | None) -> str:
        return ""

    def schemas(self) -> list[str]:
        which = "database_name = current_database() ORDER BY schema_name != current_schema()"
        return self._values(f"SELECT schema_name FROM duckdb_schemas() WHERE {which}")

    def names(self, schema: str | None) -> list[str]:
        return self._values(f"SELECT DISTINCT table_name FROM duckdb_columns WHERE {_IN_SCHEMA}", schema)

    def view_query(self, place: Place) -> str | None:
        found = self._values(f"SELECT sql FROM duckdb_views WHERE {_IN_SCHEMA} AND view_name = ?", *place)
        return found[0] if found else None

    def key(self, place: Place) -> list[str]:
        which = f"{_OF_TABLE} AND constraint_type = 'PRIMARY KEY'"
        return self._values(f"SELECT unnest(constraint_column_names) FROM duckdb_constraints WHERE {which}", *place)

    def select(self, source: Place | str) -> Generator[pa.Table]:
        query = source.strip().rstrip(";") if isinstance(source, str) else f"FROM {_quoted(*source)}"
        rows = self.database.sql(f"FROM (\n{query}\n)")
        shown = (f"#{n}::VARCHAR" if kind.id in _SHOWN_BY_DUCKDB else f"#{n}" for n, kind in enumerate(rows.types, 1))
        yield no_rows(rows.columns, (kind.id.startswith("timestamp") for kind in rows.types))
        for batch in rows.project(", ".join(shown)).to_arrow_reader(50_000):
            yield pa.table([*map(_cells, batch.columns)], rows.columns)

    def describe(self, place: Place) -> Existing:
        described = (
            f"SELECT column_name, data_type, comment FROM duckdb_columns WHERE {_OF_TABLE} ORDER BY column_index"
        )
        columns = [
            Column(name, _HOLDS.get(kind.partition("(")[0], object), MARK in (comment or ""))
            for name, kind, comment in self.database.execute(described, place).fetchall()
        ]
        comments = self._values(f"SELECT comment FROM duckdb_tables WHERE {_OF_TABLE}", *place)
        referring = (
            f"SELECT table_name FROM duckdb_constraints WHERE {_IN_SCHEMA} AND lower(referenced_table) = lower(?)"
        )
        return Existing(MARK in comments, columns, self._values(referring, *place))

    def create(self, place: Place, columns: pa.Schema, parts: Iterable[pa.Table], *, replacing: bool) -> None:
        table = _quoted(*place)
        if replacing:
            self.database.execute(f"DROP TABLE {table}")
        self.database.execute(f"CREATE TABLE {table} ({', '.join(map(_defined, columns))})")
        self.database.execute(f"COMMENT ON TABLE {table} IS '{MARK}'")
        self._mark(place, columns)
        self._insert(place, parts)

    def refill(self, place: Place, added: pa.Schema, dropped: Sequence[str], parts: Iterable[pa.Table]) -> None:
        table = _quoted(*place)
        for column in added:
            self.database.execute(f"ALTER TABLE {table} ADD COLUMN {_defined(column)}")
        for name in dropped:
            self.database.execute(f"ALTER TABLE {table} DROP COLUMN {_quoted(name)}")
        self._mark(place, added)
        self.database.execute(f"DELETE FROM {table}")
        self._insert(place, parts)

    def _mark(self, place: Place, columns: pa.Schema) -> None:
        for name in columns.names:
            self.database.execute(f"COMMENT ON COLUMN {_quoted(*place, name)} IS '{MARK}'")

    def _insert(self, place: Place, parts: Iterable[pa.Table]) -> None:
        for part in parts:
            self.database.register("rows from erlink", part)
            names = ", ".join(map(_quoted, part.column_names))
            self.database.execute(f'INSERT INTO {_quoted(*place)} ({names}) FROM "rows from erlink"')

    def _values(self, query: str, *parameters: str | None) -> list[str]:
        return [value for (value,) in self.database.execute(query, parameters).fetchall()]


def _cells(column: pa.Array) -> pa.Array:
    return column.cast(pa.large_binary()) if pa.types.is_binary(column.type) else arrow_text(column)


def _defined(column: pa.Field) -> str:
    kind = {pa.int64(): "BIGINT", pa.float64(): "DOUBLE", pa.bool_(): "BOOLEAN"}.get(column.type, "VARCHAR")
    return f"{_quoted(column.name)} {kind}"


def _quoted(*parts: str | None) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts if part is not None)
