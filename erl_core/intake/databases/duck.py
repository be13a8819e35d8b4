"""DuckDB files, for which SQLAlchemy has no dialect of its own."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.connections import MARK, Connection, Place
from erl_core.intake.formats.typed import arrow_text

_IN_SCHEMA = "database_name = current_database() AND schema_name = coalesce(?, current_schema())"


@contextmanager
def connected(address: Address, writing: bool) -> Iterator[Connection]:
    try:
        with duckdb.connect(str(address.file), not writing, {"autoinstall_known_extensions": False}) as database:
            database.begin()
            yield _Duck(database)
            database.commit()
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise address.refusal("written" if writing else "read", error) from None


@dataclass(frozen=True)
class _Duck:
    database: duckdb.DuckDBPyConnection

    def schemas(self) -> list[str]:
        which = "database_name = current_database() ORDER BY schema_name != current_schema()"
        return self._values(f"SELECT schema_name FROM duckdb_schemas() WHERE {which}")

    def names(self, schema: str | None) -> list[str]:
        return self._values(f"SELECT DISTINCT table_name FROM duckdb_columns WHERE {_IN_SCHEMA}", schema)

    def key(self, place: Place) -> list[str]:
        which = f"{_IN_SCHEMA} AND table_name = ? AND constraint_type = 'PRIMARY KEY'"
        return self._values(f"SELECT unnest(constraint_column_names) FROM duckdb_constraints WHERE {which}", *place)

    def select(self, source: Place | str) -> Generator[pa.Table]:
        query = source.strip().rstrip(";") if isinstance(source, str) else f"FROM {_quoted(source)}"
        batches = self.database.sql(f"FROM (\n{query}\n)").to_arrow_reader(50_000)
        yield pa.table([pa.array([], pa.large_string())] * len(batches.schema), batches.schema.names)
        for batch in batches:
            yield pa.table([*map(arrow_text, batch.columns)], batch.schema.names)

    def is_marked(self, place: Place) -> bool:
        return MARK in self._values(f"SELECT comment FROM duckdb_tables WHERE {_IN_SCHEMA} AND table_name = ?", *place)

    def columns(self, place: Place) -> list[str]:
        return self.database.sql(f"FROM {_quoted(place)}").columns

    def create(self, place: Place, columns: pa.Schema) -> None:
        self._with_rows(f"CREATE TABLE {_quoted(place)} AS", columns.empty_table())
        self.database.execute(f"COMMENT ON TABLE {_quoted(place)} IS '{MARK}'")

    def drop(self, place: Place) -> None:
        self.database.execute(f"DROP TABLE {_quoted(place)}")

    def clear(self, place: Place) -> None:
        self.database.execute(f"DELETE FROM {_quoted(place)}")

    def insert(self, place: Place, rows: pa.Table) -> None:
        self._with_rows(f"INSERT INTO {_quoted(place)}", rows)

    def _with_rows(self, statement: str, rows: pa.Table) -> None:
        self.database.register("rows from erlink", rows)
        self.database.execute(f'{statement} FROM "rows from erlink"')

    def _values(self, query: str, *parameters: str | None) -> list[str]:
        return [value for (value,) in self.database.execute(query, parameters).fetchall()]


def _quoted(place: Place) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in place if part is not None)
