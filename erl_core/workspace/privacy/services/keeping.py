"""Keeping less: removing the runs and versions that nothing needs, by hand or past an age."""

import logging
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from erl_core.domain.errors import InputError
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import is_busy
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.projects import all_projects, get_project
from erl_core.workspace.core.store.runs import StoredRun, all_runs
from erl_core.workspace.core.store.versions import Version, all_versions
from erl_core.workspace.core.store.workspace import DATABASE, Workspace
from erl_core.workspace.lookup.services.indexes import stop_indexing
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER
from erl_core.workspace.privacy.store import space

BY_AGE = "(by age)"
"""In the access log, in place of a user."""
MOST_DAYS = 36_500
EVERY = 3600
"""Seconds between a server's looks for what has grown too old."""
_PARTS = {"Uploads": "uploads", "Versions": "versions", "Runs": "runs", "Sign-offs": "signoffs", "Caches": "cache"}


@dataclass(frozen=True)
class Item:
    """A run or a version."""

    id: str
    title: str
    created_at: datetime
    size: int
    needed_by: str
    """Empty if it can be removed, for a version perhaps only together with its runs."""


@dataclass(frozen=True)
class Space:
    parts: dict[str, int]
    """Bytes."""
    items: list[Item]
    days: int | None
    """The age past which items are removed."""


@allow(Role.MANAGER)
def space_used(actor: Actor, project_id: str) -> Space:
    ws, home = actor.ws, actor.ws.folder(project_id)
    parts = {title: space.size_of(home / folder) for title, folder in _PARTS.items()}
    parts["Other files"] = max(0, space.size_of(home) - sum(parts.values()))
    parts["Database of all projects"] = space.size_of(*ws.path.glob(f"{DATABASE}*"))
    return Space(parts, _items(ws, project_id), space.retentions(ws).get(project_id))


@allow(Role.MANAGER)
def remove_items(actor: Actor, project_id: str, ids: Collection[str]) -> int:
    """Returns how many went. A version stays for as long as a run on it does."""
    return _remove(actor.ws, project_id, ids, actor.name)


@allow(Role.MANAGER)
def set_retention(actor: Actor, project_id: str, days: int | None) -> None:
    """From now on, remove what is older and not needed. None keeps all."""
    if days is not None and not 1 <= days <= MOST_DAYS:
        raise InputError(f"Give an age from 1 to {MOST_DAYS:,} days, or none.")
    space.put_retention(actor.ws, get_project(actor.ws, project_id).id, days)
    if days and not is_busy(actor.ws, project_id):
        _remove(actor.ws, project_id, _older(actor.ws, project_id, days), actor.name)


def remove_old(ws: Workspace) -> None:
    """In every project that has an age and runs no job. It also finishes a removal that was killed."""
    days = space.retentions(ws)
    for project in all_projects(ws):
        try:
            with ws.keeping_projects, ws.sole_writer():
                space.remove_unnamed_runs(ws, project.id)
            if project.id in days and not is_busy(ws, project.id):
                _remove(ws, project.id, _older(ws, project.id, days[project.id]), BY_AGE)
        except Exception as error:
            logging.getLogger("erlink").warning("Removing old runs of %s failed", project.id, exc_info=error)


@contextmanager
def removing_old(ws: Workspace) -> Iterator[None]:
    """For as long as a server runs."""
    ended = threading.Event()

    def keep_on() -> None:
        while not ended.wait(EVERY):
            remove_old(ws)

    (thread := threading.Thread(target=keep_on, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _items(ws: Workspace, project_id: str) -> list[Item]:
    needed = space.needs(ws, get_project(ws, project_id))
    needed = space.versions_in_use(ws, project_id, needed) | needed

    def item(one: StoredRun | Version, title: str, *paths: Path) -> Item:
        return Item(one.id, title, one.created_at, space.size_of(one.folder, *paths), needed.get(one.id, ""))

    return [item(run, f"Run {run.number} ({run.reason})") for run in all_runs(ws, project_id)] + [
        item(one, f"Version {one.number} of {one.source_name or 'all sources'} ({one.name})", one.upload)
        for one in all_versions(ws, project_id)
    ]


def _older(ws: Workspace, project_id: str, days: int) -> list[str]:
    limit = datetime.now(UTC) - timedelta(days=days)
    return [item.id for item in _items(ws, project_id) if item.created_at < limit]


def _remove(ws: Workspace, project_id: str, ids: Collection[str], who: str) -> int:
    with ws.keeping_projects, ws.sole_writer():
        if is_busy(ws, project_id):
            raise InputError("A job is running. Wait for it, or cancel it.")
        items = _items(ws, project_id)
        staying = {item.id for item in items if item.needed_by or item.id not in ids}
        if not (going := {item.id for item in items} - staying - space.versions_in_use(ws, project_id, staying).keys()):
            return 0
        paths = [path for one in all_versions(ws, project_id) if one.id in going for path in (one.folder, one.upload)]
        with ws.erasing():
            space.remove_rows(ws, project_id, going)
            log_access(ws, project_id, who, "removed", f"runs and versions: {len(going):,}")
        if paths:
            stop_indexing(ws.folder(project_id))
            LOOKUP_SERVER.stop()
            space.remove_versions(ws, project_id, paths)
        space.remove_unnamed_runs(ws, project_id)
        ws.scrub()
    return len(going)
