"""What erlink needs of a database. All that one connection does is one transaction."""

from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address

MARK = "made_by_erlink"
"""A table's comment or, where there are none, the name of a constraint that always holds."""


class Place(NamedTuple):
    schema: str | None
    """None is the default one."""
    name: str


class Connection(Protocol):
    def schemas(self) -> Sequence[str]:
        """The default one comes first."""

    def names(self, schema: str | None) -> Sequence[str]:
        """Tables and views."""

    def key(self, place: Place) -> Sequence[str]: ...

    def select(self, source: Place | str) -> Generator[pa.Table]:
        """A table or a query as text, a batch at a time. There is always a batch, even of no rows."""

    def is_marked(self, place: Place) -> bool: ...

    def columns(self, place: Place) -> Sequence[str]: ...

    def create(self, place: Place, columns: pa.Schema) -> None: ...

    def drop(self, place: Place) -> None: ...

    def clear(self, place: Place) -> None: ...

    def insert(self, place: Place, rows: pa.Table) -> None: ...


def connect(address: Address, *, writing: bool = False) -> AbstractContextManager[Connection]:
    """It commits only if the block ends well, and turns the driver's errors into InputError."""
    if address.file and (url := address.parsed).host:
        raise InputError(f"A file's URL has three slashes, as in {url.drivername}:///{url.host}#TABLE.")
    if (file := address.file) and not (file.is_file() or (writing and not file.exists())):
        raise InputError(f"{address} cannot be opened, since {file} is not a file. Check the path.")
    if address.parsed.get_backend_name() == "duckdb":
        from erl_core.intake.databases.duck import connected
    else:
        from erl_core.intake.databases.alchemy import connected
    return connected(address, writing)
