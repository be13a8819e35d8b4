"""PostgreSQL, whose catalogue knows all that depends on a table."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from erl_core.intake.databases.alchemy import Alchemy
from erl_core.intake.databases.connections import Existing, Place
from erl_core.intake.databases.postgres_copy import copy_out


class Postgres(Alchemy):
    BEFORE_READING = ("SET TRANSACTION READ ONLY",)

    @staticmethod
    def _completed(url: sa.URL) -> sa.URL:
        if url.get_driver_name() != "psycopg":
            return url
        return url.set(query={"connect_timeout": "20", **url.query, "client_encoding": "utf8"})

    def database_of(self, schema: str | None) -> str:
        return self._values("SELECT current_database()")[0]

    def names(self, schema: str | None) -> list[str]:
        return super().names(schema) + self._inspector.get_foreign_table_names(schema)  # type: ignore[attr-defined]

    def _views(self, schema: str | None) -> list[str]:
        return super()._views(schema) + self._inspector.get_materialized_view_names(schema)

    def select(self, source: Place | str) -> Generator[pa.Table]:
        if self._dialect.driver == "psycopg":
            yield from copy_out(self._connection.connection.driver_connection, self._query(source))
        else:
            yield from super().select(source)

    def describe(self, place: Place) -> Existing:
        policies = "relrowsecurity OR EXISTS (SELECT FROM pg_policy WHERE polrelid = {0})"
        [has_policies] = self._about(place, f"SELECT {policies} FROM pg_class WHERE oid = {{0}}")
        [hides_rows] = self._about(place, "SELECT row_security_active({0})")
        return replace(super().describe(place), has_policies=has_policies, hides_rows=hides_rows)

    def _dependents(self, place: Place) -> list[str]:
        """A table that inherits from it would be emptied with it. Its partitions are part of it."""
        return self._about(
            place,
            "SELECT conrelid::regclass::text FROM pg_constraint WHERE confrelid = {0} UNION "
            "SELECT oid::regclass::text FROM pg_inherits JOIN pg_class ON oid = inhrelid "
            "WHERE inhparent = {0} AND NOT relispartition",
        )

    def _in_use(self, place: Place) -> set[str]:
        used = "pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)"
        return {*self._about(place, f"SELECT attname FROM {used} WHERE attrelid = {{0}} AND attnum > 0")}

    def refill(self, place: Place, added: pa.Schema, dropped: Sequence[str], parts: Iterable[pa.Table]) -> None:
        # Two writers at once would each delete only the old rows, and leave both results. Readers are not held up.
        self._execute(f"LOCK TABLE {self._quoted(*place)} IN EXCLUSIVE MODE")
        super().refill(place, added, dropped, parts)

    def _about(self, place: Place, query: str) -> list[Any]:
        """In the query, {0} stands for the table."""
        return self._values(query.format("CAST(:table AS regclass)"), table=self._quoted(*place))
