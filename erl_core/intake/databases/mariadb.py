"""MariaDB and MySQL. They commit at every change to a table's shape, so a failed write has to tidy up after itself."""

import datetime as dt
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from erl_core.domain.errors import InputError
from erl_core.intake.databases.alchemy import Alchemy
from erl_core.intake.databases.connections import Existing, Place

_BIT, _TIME = 16, 11
"""The protocol's codes for these types."""
_BINARY_FLAG = 128
_IDS = {"source", "id"} | {
    f"{whose}_id"
    for whose in ("a", "b", "best", "best_b", "previous_b", "cluster", "entity", "household", "surviving", "retired")
}


class MariaDB(Alchemy):
    BEFORE_READING = ("START TRANSACTION READ ONLY",)
    # Otherwise a server may cut a value short, or make a table that cannot roll back, with only a warning.
    BEFORE_WRITING = ("SET SESSION sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION')",)
    SYSTEM_SCHEMAS = ("information_schema", "mysql", "performance_schema", "sys")
    TIMESTAMP_CODES = (7, 12)

    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(connection)
        if not self._inspector.default_schema_name:
            raise InputError("The URL names no database. Put one after the host, as in mariadb://user@host/crm#table.")

    @staticmethod
    def _completed(url: sa.URL) -> sa.URL:
        """SQLAlchemy's own default driver needs a compiler to install."""
        return url if "+" in url.drivername or find_spec("MySQLdb") else url.set(f"{url.drivername}+pymysql")

    def database_of(self, schema: str | None) -> str:
        return schema or self._inspector.default_schema_name or ""

    def view_query(self, place: Place) -> str | None:
        """Unlike SHOW CREATE VIEW, this does not fail for an account that may only select."""
        found = self._about(place, "SELECT view_definition FROM information_schema.views")
        return found[0] if found else None

    def _type_codes(self, cursor: Any) -> list[Any]:
        """A BIT that a query or a view works out is sent as digits, and only a flag tells it from a stored one."""
        codes = super()._type_codes(cursor)
        if self._dialect.driver == "pymysql":
            flags = [field.flags for field in cursor._result.fields]
        else:
            flags = getattr(cursor, "description_flags", [0] * len(codes))
        return [None if code == _BIT and flag & _BINARY_FLAG else code for code, flag in zip(codes, flags, strict=True)]

    def _cells(self, values: Sequence[Any], type_code: Any) -> pa.Array:
        if type_code == _BIT:
            values = [int.from_bytes(value) if isinstance(value, bytes) else value for value in values]
        elif type_code == _TIME:
            values = [_clock(value) if isinstance(value, dt.timedelta) else value for value in values]
        return super()._cells(values, type_code)

    def describe(self, place: Place) -> Existing:
        engines = "information_schema.tables JOIN information_schema.engines USING (engine)"
        can_roll_back = self._about(place, f"SELECT transactions FROM {engines}") == ["YES"]
        return replace(super().describe(place), can_roll_back=can_roll_back)

    def _dependents(self, place: Place) -> list[str]:
        return self._about(place, "SELECT table_name FROM information_schema.key_column_usage", "referenced_")

    def create(self, place: Place, columns: pa.Schema, parts: Iterable[pa.Table], *, replacing: bool) -> None:
        """It is filled under another name, and one RENAME puts it in place."""
        draft, former = (place._replace(name=f"erlink_{role}_{uuid.uuid4().hex}") for role in ("draft", "former"))
        table, new, old = (self._quoted(*one) for one in (place, draft, former))
        options = {f"{self._dialect.name}_engine": "InnoDB", f"{self._dialect.name}_charset": "utf8mb4"}
        with self._undone_by(lambda: self._execute(f"DROP TABLE IF EXISTS {new}")):
            self._make(draft, columns, **options)
            self._insert(draft, parts)
            self._connection.commit()
            if not replacing:
                self._execute(f"RENAME TABLE {new} TO {table}")
                return
            self._execute(f"RENAME TABLE {table} TO {old}, {new} TO {table}")
            with self._undone_by(lambda: self._execute(f"RENAME TABLE {table} TO {new}, {old} TO {table}")):
                self._execute(f"DROP TABLE {old}")

    def refill(self, place: Place, added: pa.Schema, dropped: Sequence[str], parts: Iterable[pa.Table]) -> None:
        """The columns that it loses are dropped only once the new rows are safe."""
        with ExitStack() as undo:
            for column in added:
                self._add_columns(place, pa.schema([column]))
                undo.enter_context(self._undone_by(partial(self._drop_columns, place, [column.name])))
            # The catalogue hides the keys of tables that this account cannot see. Unchecked, they do not cascade.
            delete = f"DELETE FROM {self._quoted(*place)}"
            self._execute("SET foreign_key_checks = 0", delete, "SET foreign_key_checks = 1")
            self._insert(place, parts)
            self._connection.commit()
        self._drop_columns(place, dropped)

    @contextmanager
    def _undone_by(self, undo: Callable[[], None]) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(sa.exc.SQLAlchemyError):
                self._connection.rollback()
                undo()
            raise

    def _text_type(self, column: str) -> sa.types.TypeEngine:
        """An id can be indexed, tells "a" from "A", and compares with a column of any other collation."""
        if column in _IDS:
            return mysql.VARCHAR(380, charset="utf8mb4", collation="utf8mb4_bin")  # Two of them fit in one index.
        return mysql.LONGTEXT(charset="utf8mb4")

    def _about(self, place: Place, query: str, role: str = "") -> list[Any]:
        which = f"{role}table_schema = :schema AND {role}table_name = :name"
        return self._values(f"{query} WHERE {which}", schema=self.database_of(place.schema), name=place.name)


def _clock(span: dt.timedelta) -> str:
    """A TIME can be negative, or longer than a day."""
    hours, rest = divmod(abs(span), dt.timedelta(hours=1))
    return f"{'-' if span.days < 0 else ''}{hours:02}{str(rest).removeprefix('0')}"
