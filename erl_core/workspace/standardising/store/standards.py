"""A project's mappings from values to their standard spellings, one for each name of a column."""

import pandas as pd

from erl_core.workspace.core.store.frames import frame
from erl_core.workspace.core.store.workspace import Workspace

_TYPES = {"value": "str", "rows": "int64", "standard": "str", "new": "bool", "changed": "bool"}


def mapped_columns(ws: Workspace, project_id: str) -> list[str]:
    return [row["column_name"] for row in ws.rows("standards.columns", project_id=project_id)]


def stored_mapping(ws: Workspace, project_id: str, column: str) -> pd.DataFrame:
    """`changed` marks the values of the last change, which can be undone."""
    return frame(ws, _TYPES, "standards.all", project_id=project_id, column=column)


def add_values(ws: Workspace, project_id: str, column: str, version_id: str | None, added: pd.DataFrame) -> None:
    """`added` has value, rows, standard and new. A value that has a standard keeps it."""
    ws.run("standards.add", project_id=project_id, column=column, version_id=version_id, added=added)


def change_standards(ws: Workspace, project_id: str, column: str, changes: pd.DataFrame) -> None:
    """`changes` has value and standard."""
    ws.run("standards.change", project_id=project_id, column=column, changes=changes)


def undo_change(ws: Workspace, project_id: str, column: str) -> None:
    ws.run("standards.undo", project_id=project_id, column=column)


def mark_seen(ws: Workspace, project_id: str, column: str) -> None:
    ws.run("standards.accept", project_id=project_id, column=column)


def erase_mapping(ws: Workspace, project_id: str, column: str) -> None:
    with ws.erasing():
        ws.run("standards.forget", project_id=project_id, column=column)
    ws.scrub()
