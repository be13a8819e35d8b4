"""Any database that SQLAlchemy reaches."""

import datetime as dt
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.connections import MARK, Connection, Place
from erl_core.intake.formats.typed import TEXT, arrow_text, cell_text

_BEGIN = {
    ("sqlite", True): "BEGIN IMMEDIATE",  # Python's driver would begin only after the table had been dropped.
    ("sqlite", False): "PRAGMA query_only = ON",
    ("postgresql", False): "SET TRANSACTION READ ONLY",
}
_COMMIT_AT_DROP = ("mysql", "mariadb", "oracle")

# Every value becomes text, so a column's type need not be known.
warnings.filterwarnings("ignore", "Did not recognize type", sa.exc.SAWarning)


@contextmanager
def connected(address: Address, writing: bool) -> Iterator[Connection]:
    engine = _engine(address)
    try:
        with engine.connect() as connection:
            if statement := _BEGIN.get((engine.name, writing)):
                connection.exec_driver_sql(statement)
            yield _Alchemy(connection)
            if writing:
                connection.commit()
    except (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        raise address.refusal("written" if writing else "read", getattr(error, "orig", None) or error) from None


def _engine(address: Address) -> sa.Engine:
    url = address.parsed
    if url.drivername in ("postgresql", "postgresql+psycopg"):
        url = url.set(query={"connect_timeout": "20", **url.query, "client_encoding": "utf8"})
    try:
        return sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        needed = getattr(error, "name", None) or f"SQLAlchemy's dialect for {url.drivername}"
        cure = "erlink with its extra, as in: pip install '.[postgresql]'" if needed == "psycopg" else f"{needed}."
        raise InputError(f"{address} needs a driver. Install {cure}") from None
    except (sa.exc.ArgumentError, ValueError) as error:
        raise address.refusal("opened", error) from None


class _Alchemy:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection, self._dialect, self._inspector = connection, connection.dialect, sa.inspect(connection)

    def schemas(self) -> list[str]:
        default, names = self._inspector.default_schema_name or "", self._inspector.get_schema_names()
        return [default, *(name for name in names if name not in (default, "information_schema"))]

    def names(self, schema: str | None) -> list[str]:
        names = self._inspector.get_table_names(schema) + self._inspector.get_view_names(schema)
        if self._dialect.name == "postgresql":
            foreign = self._inspector.get_foreign_table_names(schema)  # type: ignore[attr-defined]
            names += self._inspector.get_materialized_view_names(schema) + foreign
        return names

    def key(self, place: Place) -> list[str]:
        return self._inspector.get_pk_constraint(place.name, place.schema)["constrained_columns"]

    def select(self, source: Place | str) -> Generator[pa.Table]:
        if isinstance(source, Place):
            query = str(sa.select(sa.text("*")).select_from(_table(source)).compile(dialect=self._dialect))
            source = query.replace("%%", "%") if "format" in self._dialect.paramstyle else query
        if self._dialect.driver == "psycopg":
            from erl_core.intake.databases.postgres import copy_out

            yield from copy_out(self._connection.connection.driver_connection, source)
            return
        options = {"stream_results": True, "no_parameters": True}
        with self._connection.exec_driver_sql(source, execution_options=options) as result:
            header = list(result.keys())
            yield pa.table([pa.array([], TEXT)] * len(header), header)
            for rows in result.partitions(1000):  # More rows at once keep the garbage collector busy.
                yield pa.table([*map(_text, zip(*rows, strict=True))], header)

    def is_marked(self, place: Place) -> bool:
        if self._dialect.supports_comments:
            return self._inspector.get_table_comment(place.name, place.schema)["text"] == MARK
        return any(check["name"] == MARK for check in self._inspector.get_check_constraints(place.name, place.schema))

    def columns(self, place: Place) -> list[str]:
        return [column["name"] for column in self._inspector.get_columns(place.name, place.schema)]

    def create(self, place: Place, columns: pa.Schema) -> None:
        most = self._dialect.max_identifier_length
        for name in (place.name, *columns.names):
            if len(name.encode()) > most:  # PostgreSQL would cut it short without a word.
                raise InputError(f"“{name}” is too long a name for this database, which allows {most} bytes.")
        table = _table(place, columns)
        if self._dialect.supports_comments:
            table.comment = MARK
        else:
            table.append_constraint(sa.CheckConstraint("1 = 1", name=MARK))
        table.create(self._connection)

    def drop(self, place: Place) -> None:
        if self._dialect.name in _COMMIT_AT_DROP:
            raise InputError(f"This database could not bring “{place.name}” back if the write failed. Drop it first.")
        _table(place).drop(self._connection)

    def clear(self, place: Place) -> None:
        self._connection.execute(_table(place).delete())

    def insert(self, place: Place, rows: pa.Table) -> None:
        table = _table(place, rows.schema)
        for batch in rows.rename_columns(table.columns.keys()).to_batches(10_000):
            if len(batch):
                self._connection.execute(table.insert(), batch.to_pylist())


def _table(place: Place, columns: Sequence[pa.Field] = ()) -> sa.Table:
    """A column's key names its parameter, which must be plain whatever the column is called."""
    made = (sa.Column(column.name, _type(column.type), key=f"c{number}") for number, column in enumerate(columns))
    return sa.Table(place.name, sa.MetaData(), *made, schema=place.schema)


def _type(kind: pa.DataType) -> type[sa.types.TypeEngine]:
    if pa.types.is_integer(kind):
        return sa.BigInteger
    return sa.Double if pa.types.is_floating(kind) else sa.Boolean if pa.types.is_boolean(kind) else sa.UnicodeText


def _text(values: Sequence[Any]) -> pa.Array:
    """In SQLite, one column can hold values of any types."""
    if {*map(type, values)} - {type(None)} in ({str}, {dt.date}):
        return arrow_text(pa.array(values))
    return pa.array([str(value) if type(value) is int else cell_text(value) for value in values], TEXT)
