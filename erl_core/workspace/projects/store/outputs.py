"""What a project leaves out of its download, and the tables that it has written to."""

from collections.abc import Collection
from hashlib import sha256

from erl_core.workspace.core.store.workspace import Workspace


def left_out_columns(ws: Workspace, project_id: str, side: str) -> set[str]:
    return {row["name"] for row in ws.rows("outputs.left_out", project_id=project_id, side=side)}


def set_left_out_columns(ws: Workspace, project_id: str, side: str, names: Collection[str]) -> None:
    ws.run("outputs.leave_out", project_id=project_id, side=side, names=list(names))


def has_other_writer(ws: Workspace, project_id: str, place: str) -> bool:
    return ws.one("outputs.other_writer", project_id=project_id, place=_digest(place)) is not None


def set_writer(ws: Workspace, project_id: str, place: str) -> None:
    ws.run("outputs.set_writer", project_id=project_id, place=_digest(place))


def _digest(place: str) -> str:
    """A database's address is the operator's to know, and so stays out of the workspace and its backups."""
    return sha256(place.encode()).hexdigest()
