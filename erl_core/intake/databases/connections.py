"""What erlink needs of a database. All that one connection writes is kept whole, or not at all."""

from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import pyarrow as pa

MARK = "made_by_erlink"
"""The comment on a table or a column or, where there are none, the name of a constraint that always holds."""
TIMESTAMPS = {b"erlink.timestamps": b""}
"""The metadata of a column that holds them."""


def no_rows(header: Sequence[str], timestamps: Iterable[bool]) -> pa.Table:
    """The first batch of a `select`."""
    flagged = zip(header, timestamps, strict=True)
    fields = [pa.field(name, pa.large_string(), metadata=TIMESTAMPS if flag else None) for name, flag in flagged]
    return pa.Table.from_batches([], pa.schema(fields))


class Place(NamedTuple):
    schema: str | None
    """None is the default one."""
    name: str


class Column(NamedTuple):
    name: str
    holds: type
    """The Python type of its values."""
    is_marked: bool


@dataclass(frozen=True)
class Existing:
    """What is at stake in a table that is to be written again."""

    is_marked: bool
    columns: Sequence[Column]
    dependents: Sequence[str] = ()
    """The tables whose rows refer to its rows."""
    in_use: Collection[str] = ()
    """The columns that would take an index or a constraint with them."""
    has_policies: bool = False
    hides_rows: bool = False
    """Its policies hold for this account too."""
    can_roll_back: bool = True


class Connection(Protocol):
    def database_of(self, schema: str | None) -> str:
        """The server's own name for the database that holds a schema, or nothing if it does not say."""

    def schemas(self) -> Sequence[str]:
        """The default one comes first."""

    def names(self, schema: str | None) -> Sequence[str]:
        """Tables and views."""

    def view_query(self, place: Place) -> str | None:
        """None for a table."""

    def key(self, place: Place) -> Sequence[str]: ...

    def select(self, source: Place | str) -> Generator[pa.Table]:
        """A table or a query as text or bytes, a batch at a time. The first is `no_rows`."""

    def describe(self, place: Place) -> Existing: ...

    def create(self, place: Place, columns: pa.Schema, parts: Iterable[pa.Table], *, replacing: bool) -> None:
        """A marked table of marked columns."""

    def refill(self, place: Place, added: pa.Schema, dropped: Sequence[str], parts: Iterable[pa.Table]) -> None:
        """New rows in the same table, which keeps its grants, policies, indexes and triggers."""
