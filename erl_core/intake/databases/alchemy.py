"""Any database that SQLAlchemy reaches. Those that are tested refine it, each in a module of its own."""

import datetime as dt
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, Self

import pyarrow as pa
import sqlalchemy as sa

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.binary import binary_text
from erl_core.intake.databases.connections import MARK, Column, Existing, Place, no_rows
from erl_core.intake.formats.typed import TEXT, arrow_text, cell_text

_EXTRAS = {"psycopg": "postgresql", "pymysql": "mariadb"}

# Every value becomes text, so a column's type need not be known.
warnings.filterwarnings("ignore", "Did not recognize type", sa.exc.SAWarning)


class Alchemy:
    BEFORE_READING: ClassVar[Sequence[str]] = ()
    BEFORE_WRITING: ClassVar[Sequence[str]] = ()
    SYSTEM_SCHEMAS: ClassVar[Sequence[str]] = ("information_schema",)
    TIMESTAMP_CODES: ClassVar[Sequence[int]] = ()

    def __init__(self, connection: sa.Connection) -> None:
        self._connection, self._dialect, self._inspector = connection, connection.dialect, sa.inspect(connection)

    @classmethod
    @contextmanager
    def connected(cls, address: Address, writing: bool) -> Iterator[Self]:
        engine = cls._engine(address)
        try:
            with engine.connect() as connection:
                database = cls(connection)
                database._execute(*(cls.BEFORE_WRITING if writing else cls.BEFORE_READING))
                yield database
                if writing:
                    connection.commit()
        except (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
            raise address.refusal("written" if writing else "read", getattr(error, "orig", None) or error) from None

    @classmethod
    def _engine(cls, address: Address) -> sa.Engine:
        url = cls._completed(address.parsed)
        try:
            return sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True)
        except (ImportError, sa.exc.NoSuchModuleError) as error:
            needed = getattr(error, "name", None) or f"SQLAlchemy's dialect for {url.drivername}"
            extra = _EXTRAS.get(needed)
            cure = f"erlink with its extra, as in: pip install '.[{extra}]'" if extra else f"{needed}."
            raise InputError(f"{address} needs a driver. Install {cure}") from None
        except (sa.exc.ArgumentError, ValueError) as error:
            raise address.refusal("opened", error) from None

    @staticmethod
    def _completed(url: sa.URL) -> sa.URL:
        return url

    def database_of(self, schema: str | None) -> str:
        return ""

    def schemas(self) -> list[str]:
        default, names = self._inspector.default_schema_name or "", self._inspector.get_schema_names()
        return [default, *(name for name in names if name not in (default, *self.SYSTEM_SCHEMAS))]

    def names(self, schema: str | None) -> list[str]:
        return self._inspector.get_table_names(schema) + self._views(schema)

    def _views(self, schema: str | None) -> list[str]:
        return self._inspector.get_view_names(schema)

    def view_query(self, place: Place) -> str | None:
        if place.name not in self._views(place.schema):
            return None
        return self._inspector.get_view_definition(place.name, place.schema) or ""

    def key(self, place: Place) -> list[str]:
        return self._inspector.get_pk_constraint(place.name, place.schema)["constrained_columns"]

    def select(self, source: Place | str) -> Generator[pa.Table]:
        options = {"stream_results": True, "no_parameters": True}
        with self._connection.exec_driver_sql(self._query(source), execution_options=options) as result:
            header, codes = list(result.keys()), self._type_codes(result.cursor)
            yield no_rows(header, (code in self.TIMESTAMP_CODES for code in codes))
            for rows in result.partitions(1000):  # More rows at once keep the garbage collector busy.
                yield pa.table([*map(self._cells, zip(*rows, strict=True), codes)], header)

    def _query(self, source: Place | str) -> str:
        return f"SELECT * FROM {self._quoted(*source)}" if isinstance(source, Place) else source

    def _type_codes(self, cursor: Any) -> list[Any]:
        return [column[1] for column in cursor.description]

    def _cells(self, values: Sequence[Any], type_code: Any) -> pa.Array:
        """In SQLite, one column can hold values of any types."""
        types = {*map(type, values)} - {type(None)}
        if types == {bytes}:
            return pa.array(values, pa.large_binary())
        if types in ({str}, {dt.date}):
            return arrow_text(pa.array(values))
        return pa.array([*map(_text, values)], TEXT)

    def describe(self, place: Place) -> Existing:
        columns = [
            Column(column["name"], _python_type(column["type"]), self._is_marked(place, column))
            for column in self._inspector.get_columns(place.name, place.schema)
        ]
        return Existing(self._is_marked(place), columns, self._dependents(place), self._in_use(place))

    def _is_marked(self, place: Place, column: Any = None) -> bool:
        if not self._dialect.supports_comments:
            checks = self._inspector.get_check_constraints(place.name, place.schema)
            return column is None and any(check["name"] == MARK for check in checks)
        if column is None:
            return self._inspector.get_table_comment(place.name, place.schema)["text"] == MARK
        return MARK in (column.get("comment") or "")

    def _dependents(self, place: Place) -> list[str]:
        return [
            name
            for (_, name), keys in self._inspector.get_multi_foreign_keys(place.schema).items()
            if any(key["referred_table"].casefold() == place.name.casefold() for key in keys)
        ]

    def _in_use(self, place: Place) -> set[str]:
        indexed: Iterable[Any] = (
            index["column_names"] for index in self._inspector.get_indexes(place.name, place.schema)
        )
        referring: Iterable[Any] = (
            key["constrained_columns"] for key in self._inspector.get_foreign_keys(place.name, place.schema)
        )
        return set(self.key(place)).union(*indexed, *referring)

    def create(self, place: Place, columns: pa.Schema, parts: Iterable[pa.Table], *, replacing: bool) -> None:
        if replacing:
            self._check_undoable(place)
            self._execute(f"DROP TABLE {self._quoted(*place)}")
        self._make(place, columns)
        self._insert(place, parts)

    def refill(self, place: Place, added: pa.Schema, dropped: Sequence[str], parts: Iterable[pa.Table]) -> None:
        if added or dropped:
            self._check_undoable(place)
        self._execute(f"DELETE FROM {self._quoted(*place)}")
        self._add_columns(place, added)
        self._drop_columns(place, dropped)
        self._insert(place, parts)

    def _check_undoable(self, place: Place) -> None:
        if self._dialect.name == "oracle":
            raise InputError(f"This database could not bring “{place.name}” back if the write failed. Drop it first.")

    def _make(self, place: Place, columns: pa.Schema, **options: Any) -> None:
        table = self._table(place, columns, comment=MARK, **options)
        if not self._dialect.supports_comments:
            table.append_constraint(sa.CheckConstraint("1 = 1", name=MARK))
        table.create(self._connection)

    def _add_columns(self, place: Place, columns: pa.Schema) -> None:
        for column in self._table(place, columns).columns:
            defined = self._unescaped(str(sa.schema.CreateColumn(column).compile(dialect=self._dialect)))
            self._execute(f"ALTER TABLE {self._quoted(*place)} ADD {defined}")
            if self._dialect.supports_comments and not self._dialect.inline_comments:
                self._connection.execute(sa.schema.SetColumnComment(column))

    def _drop_columns(self, place: Place, names: Sequence[str]) -> None:
        self._execute(*(f"ALTER TABLE {self._quoted(*place)} DROP COLUMN {self._quoted(name)}" for name in names))

    def _insert(self, place: Place, parts: Iterable[pa.Table]) -> None:
        for part in parts:
            table = self._table(place, part.schema)
            for batch in part.rename_columns(table.columns.keys()).to_batches(10_000):
                if len(batch):
                    self._connection.execute(table.insert(), batch.to_pylist())

    def _table(self, place: Place, columns: pa.Schema, **options: Any) -> sa.Table:
        """A column's key names its parameter, which must be plain whatever the column is called."""
        most = self._dialect.max_identifier_length
        for name in (place.name, *columns.names):
            if len(name.encode()) > most:  # PostgreSQL would cut it short without a word.
                raise InputError(f"“{name}” is too long a name for this database, which allows {most} bytes.")
        made = (
            sa.Column(column.name, self._type(column), *self._marks(column.name), key=f"c{number}", comment=MARK)
            for number, column in enumerate(columns)
        )
        return sa.Table(place.name, sa.MetaData(), *made, schema=place.schema, **options)

    def _marks(self, column: str) -> list[sa.CheckConstraint]:
        return []

    def _type(self, column: pa.Field) -> sa.types.TypeEngine:
        if pa.types.is_integer(column.type):
            return sa.BigInteger()
        if pa.types.is_floating(column.type):
            return sa.Double()
        return sa.Boolean() if pa.types.is_boolean(column.type) else self._text_type(column.name)

    def _text_type(self, column: str) -> sa.types.TypeEngine:
        return sa.UnicodeText()

    def _quoted(self, *parts: str | None) -> str:
        return self._unescaped(".".join(self._dialect.identifier_preparer.quote(part) for part in parts if part))

    def _unescaped(self, compiled: str) -> str:
        """SQLAlchemy doubles a % for drivers that would take it for a parameter."""
        return compiled.replace("%%", "%") if "format" in self._dialect.paramstyle else compiled

    def _execute(self, *statements: str) -> None:
        for statement in statements:
            self._connection.exec_driver_sql(statement, execution_options={"no_parameters": True})

    def _values(self, query: str, **parameters: str | None) -> list[Any]:
        return list(self._connection.execute(sa.text(query), parameters).scalars())


def _python_type(kind: sa.types.TypeEngine) -> type:
    with suppress(NotImplementedError):
        return kind.python_type
    return object


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return binary_text(pa.array([value], pa.large_binary()))[0].as_py()
    return str(value) if type(value) is int else cell_text(value)
