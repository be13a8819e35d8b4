"""Backing up a whole workspace."""

from pathlib import Path

from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.backups import write_backup
from erl_core.workspace.core.store.projects import all_projects


@allow(Role.MANAGER)
def back_up(actor: Actor, target: Path | str) -> int:
    """Write the backup, and return its size in bytes."""
    file = Path(target).resolve()
    write_backup(actor.ws, file)
    for project in all_projects(actor.ws):
        log_access(actor.ws, project.id, actor.name, "downloaded", "a backup of the workspace")
    return file.stat().st_size
