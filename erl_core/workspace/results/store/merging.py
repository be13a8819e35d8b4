"""The analyst's overrides of merged values, and choice of households."""

from collections.abc import Iterable

from erl_core.entities.merging import Override
from erl_core.workspace.core.store.workspace import Workspace


def all_overrides(ws: Workspace, project_id: str) -> tuple[Override, ...]:
    """Oldest first."""
    return tuple(Override(**row) for row in ws.rows("merging.overrides", project_id=project_id))


def clear_overrides(ws: Workspace, project_id: str, members: Iterable[str], column: str) -> None:
    ws.run("merging.clear_override", project_id=project_id, members=list(members), column=column)


def add_override(ws: Workspace, project_id: str, override: Override, user: str) -> None:
    ws.run("merging.add_override", project_id=project_id, user=user, **vars(override))


def household_address(ws: Workspace, project_id: str) -> tuple[str, ...] | None:
    """The columns that the analyst chose, if any. None while the project has no households."""
    columns = ws.value("merging.address", project_id=project_id)
    return None if columns is None else tuple(columns)


def set_household_address(ws: Workspace, project_id: str, columns: Iterable[str] | None) -> None:
    ws.run("merging.set_address", project_id=project_id, address=None if columns is None else list(columns))
