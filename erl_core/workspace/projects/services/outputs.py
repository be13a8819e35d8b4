"""Where a project's results go, and which columns go with them."""

from collections.abc import Collection, Iterable

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address, address_of
from erl_core.intake.databases.locating import table_identity
from erl_core.intake.formats.writing import write_table
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.store.outputs import (
    has_other_writer,
    left_out_columns,
    set_left_out_columns,
    set_writer,
)


@allow(Role.ANALYST)
def carried_columns(actor: Actor, project_id: str, version: Version) -> tuple[str, ...]:
    """All but those that were taken out of the download, which stay out whatever version of the file has them."""
    left_out = left_out_columns(actor.ws, project_id, version.side)
    return tuple(name for name in version.layout.original_columns if name not in left_out)


@allow(Role.ANALYST)
def choose_columns(actor: Actor, project_id: str, side: str, offered: Collection[str], chosen: Collection[str]) -> None:
    with actor.ws.transaction():
        names = (left_out_columns(actor.ws, project_id, side) | set(offered)) - set(chosen)
        set_left_out_columns(actor.ws, project_id, side, names)


def write_result(
    ws: Workspace,
    project_id: str,
    content: pd.DataFrame | Iterable[pd.DataFrame],
    target: str | Address,
    *,
    replace: bool = False,
) -> None:
    """To a file, or to a database's table. One that another project wrote is given up only with `replace`."""
    if not (address := address_of(target)):
        write_table(content, target, replace=replace)
        return
    if not replace and (place := table_identity(address)) and has_other_writer(ws, project_id, place):
        cure = "" if address.connection else ", or allow it with --replace"
        raise InputError(f"{address} holds the result of another project. Choose another name{cure}.")
    write_table(content, address, replace=replace)
    set_writer(ws, project_id, str(table_identity(address)))
