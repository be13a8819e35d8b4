"""Deleting for good. Rows go first, in one transaction, and then their files and their bytes in the database file.

What a killed process leaves undone, `finish_deletions` does when the workspace is next opened.
"""

import logging
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from erl_core.domain.errors import ErlinkError, WorkspaceError
from erl_core.domain.failures import DISK_FULL, message_for
from erl_core.workspace.core.store.projects import change_settings, get_project
from erl_core.workspace.core.store.workspace import Workspace


def remove_project(ws: Workspace, project_id: str) -> None:
    with ws.keeping_projects:
        with ws.erasing():
            ws.delete_rows(get_project(ws, project_id).id)
            ws.run("projects.delete", id=project_id)
        _finish(ws)


def drop_source(ws: Workspace, project_id: str, name: str) -> None:
    """Its records stay only if a run has used them, since a rollback needs them."""
    with ws.keeping_projects:
        with ws.transaction():
            before = _stored(ws, project_id)
            ws.run("sources.remove", project_id=project_id, name=name)
            _delete_if_unused(ws, project_id, name)
            after = _stored(ws, project_id)
        _finish(ws, before - after)


def finish_deletions(ws: Workspace) -> None:
    """For a workspace that has just been opened. Files that no version names, such as refused uploads, go too.

    A disk without room must not keep the workspace shut, so a failure is left for the next try.
    """
    try:
        for row in ws.rows("sources.removed"):
            with ws.transaction():
                _delete_if_unused(ws, row["project_id"], row["name"])
        ids = [row["id"] for row in ws.rows("projects.ids")]
        _finish(ws, [path for one in ids for path in _on_disk(ws, one) - _stored(ws, one)])
    except ErlinkError as error:
        logging.getLogger("erlink").warning("%s", error)


def _delete_if_unused(ws: Workspace, project_id: str, name: str) -> None:
    """With it go the tables of all records that it was put into, and the fields, if it had a part in them."""
    if ws.value("sources.is_used", project_id=project_id, name=name):
        return
    with ws.erasing():
        ws.run("sources.delete", project_id=project_id, name=name)
        if any(member.name == name for member in get_project(ws, project_id).settings.sources or ()):
            change_settings(ws, project_id, sources=None, fields=(), ignore=())


def _stored(ws: Workspace, project_id: str) -> set[Path]:
    home, rows = ws.folder(project_id), ws.rows("versions.all", project_id=project_id)
    return {path for row in rows for path in (home / "versions" / row["id"], home / "uploads" / row["upload_name"])}


def _on_disk(ws: Workspace, project_id: str) -> set[Path]:
    return {path for kind in ("versions", "uploads") for path in ws.folder(project_id).glob(f"{kind}/*")}


def _finish(ws: Workspace, unneeded: Collection[Path] = ()) -> None:
    deleted = [row["id"] for row in ws.rows("projects.deleted")]
    paths = [*unneeded, *map(ws.folder, deleted)]
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink()
    try:
        for project_id in deleted:
            if not ws.folder(project_id).exists():
                with ws.erasing():
                    ws.delete_rows(project_id)  # Earlier releases let work that was under way add rows.
                    ws.run("projects.forget", id=project_id)
        ws.scrub()
    except Exception as error:
        cause = message_for(error)
        raise _unfinished("The disk is full. Free some space." if cause == DISK_FULL else cause) from None
    if left := [path for path in paths if path.exists()]:
        raise _unfinished(f"{left[0]} cannot be removed. Close what has it open, or correct its permissions.")


def _unfinished(cause: str) -> WorkspaceError:
    return WorkspaceError(f"Deleted data is still on the disk, until erlink is next started. {cause}")
