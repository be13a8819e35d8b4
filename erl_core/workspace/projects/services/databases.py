"""The databases that the operator has named. Analysts choose among them, and never give an address or a query."""

import os
from collections.abc import Iterable

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.tables import origin_of, table_names, write_snapshot
from erl_core.intake.outputs import check_outputs
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.versions import save_upload
from erl_core.workspace.projects.services.files import Upload, current_files
from erl_core.workspace.projects.services.outputs import write_result

VARIABLE = "ERLINK_DATABASE_NAME"
_PREFIX = VARIABLE.removesuffix("NAME")


@allow(Role.ANALYST)
def connection_names(actor: Actor) -> list[str]:
    return sorted(_connections())


@allow(Role.ANALYST)
def database_tables(actor: Actor, connection: str) -> list[str]:
    return table_names(table_address(actor, connection))


@allow(Role.ANALYST)
def keep_from_database(actor: Actor, project_id: str, connection: str, table: str) -> Upload:
    """Copy one of `database_tables` as it is now."""
    get_project(actor.ws, project_id)
    address = table_address(actor, connection, table)
    with actor.ws.scratch() as scratch:
        write_snapshot(address, copy := scratch / "snapshot.parquet")
        return Upload(address.name, save_upload(actor.ws, project_id, copy.name, copy).name)


@allow(Role.ANALYST)
def origins(actor: Actor, project_id: str) -> dict[str, tuple[str, str]]:
    """The connection and the table, for each source whose file is a snapshot of one."""
    found = {name: origin_of(version.upload) for name, version in current_files(actor, project_id).items() if version}
    return {name: origin for name, origin in found.items() if origin}


@allow(Role.ANALYST)
def input_tables(actor: Actor, project_id: str) -> list[Address]:
    return [
        table_address(actor, *origin) for origin in origins(actor, project_id).values() if origin[0] in _connections()
    ]


@allow(Role.ANALYST)
def write_to_database(
    actor: Actor, project_id: str, connection: str, table: str, content: pd.DataFrame | Iterable[pd.DataFrame]
) -> None:
    """Only a table that erlink made, and no other project wrote, is ever replaced from the app."""
    if not table.strip():
        raise InputError("The table needs a name.")
    address = table_address(actor, connection, table.strip())
    check_outputs([address], input_tables(actor, project_id))
    write_result(actor.ws, project_id, content, address)
    log_access(actor.ws, project_id, actor.name, "downloaded", "a result, to a database")


@allow(Role.ANALYST)
def table_address(actor: Actor, connection: str, table: str = "") -> Address:
    if not (url := _connections().get(connection)):
        raise InputError(
            f"No database is called {connection} here. The operator can set {_PREFIX}{connection.upper()}."
        )
    return Address(url, table, connection)


def _connections() -> dict[str, str]:
    named = {name: url for name, url in os.environ.items() if name.startswith(_PREFIX) and url}
    return {name.removeprefix(_PREFIX).lower(): url for name, url in named.items()}
