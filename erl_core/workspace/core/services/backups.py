"""Backing up a whole workspace."""

from pathlib import Path

from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.backups import write_backup


@allow(Role.MANAGER)
def back_up(actor: Actor, target: Path | str) -> int:
    """Write the backup, and return its size in bytes."""
    file = Path(target).resolve()
    write_backup(actor.ws, file)
    return file.stat().st_size
