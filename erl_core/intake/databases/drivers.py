"""The connection for each kind of database. A driver is imported only when it is used."""

from contextlib import AbstractContextManager

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.connections import Connection


def connect(address: Address, *, writing: bool = False) -> AbstractContextManager[Connection]:
    """It commits only if the block ends well, and turns the driver's errors into InputError."""
    if address.file and (url := address.parsed).host:
        raise InputError(f"A file's URL has three slashes, as in {url.drivername}:///{url.host}#TABLE.")
    if (file := address.file) and not (file.is_file() or (writing and not file.exists())):
        raise InputError(f"{address} cannot be opened, since {file} is not a file. Check the path.")
    if address.kind == "duckdb":
        from erl_core.intake.databases.duck import connected

        return connected(address, writing)

    from erl_core.intake.databases.alchemy import Alchemy
    from erl_core.intake.databases.mariadb import MariaDB
    from erl_core.intake.databases.postgres import Postgres
    from erl_core.intake.databases.sqlite import SQLite

    kinds: dict[str, type[Alchemy]] = {"sqlite": SQLite, "postgresql": Postgres, "mysql": MariaDB}
    return kinds.get(address.kind, Alchemy).connected(address, writing)
