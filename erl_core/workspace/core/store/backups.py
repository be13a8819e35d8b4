"""A workspace as one zip file: a snapshot of the database, and the files of its projects."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from erl_core.domain.errors import InputError, WorkspaceError
from erl_core.domain.failures import DISK_FULL, is_disk_full
from erl_core.workspace.core.store.workspace import DATABASE, Workspace, flush

CACHE = "cache"
"""In a project's folder. It is left out, since a worker may be writing to it and it fills again by itself."""


def write_backup(ws: Workspace, target: Path) -> None:
    """Others may go on working. Files are in place before the rows that name them, so the snapshot goes first."""
    if target.exists():
        raise InputError(f"{target} exists already. Give the backup another name.")
    if target.is_relative_to(ws.path):
        raise InputError(f"{target} is inside the workspace. Put the backup somewhere else.")
    with ws.keeping_projects, _beside(target) as scratch:
        ws.copy_database(scratch / DATABASE)
        (scratch / "backup").touch(0o600)
        with zipfile.ZipFile(scratch / "backup", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(scratch / DATABASE, DATABASE)
            for file in [Path(folder, name) for folder, _, names in os.walk(ws.path / "projects") for name in names]:
                if file.relative_to(ws.path).parts[2:3] != (CACHE,):
                    with suppress(FileNotFoundError):  # Only derived files are removed while their project stays.
                        archive.write(file, file.relative_to(ws.path))
        flush(scratch / "backup")
        (scratch / "backup").replace(target)


def restore_backup(backup: Path, target: Path) -> None:
    """The workspace appears only once it is whole and has been opened."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} is not empty. Restore to a new folder, with --workspace.")
    if not backup.is_file():
        raise InputError(f"{backup} does not exist. Give a file that `erlink backup` wrote.")
    with _beside(target) as scratch:
        (restored := scratch / "workspace").mkdir(0o700)
        try:
            with zipfile.ZipFile(backup) as archive:
                files = [name for name in archive.namelist() if name.startswith("projects/")]
                archive.extractall(restored, [DATABASE, *files])
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError):
            raise InputError(f"{backup} is not a whole backup. Give a file that `erlink backup` wrote.") from None
        try:
            ws = Workspace(restored)
        except WorkspaceError as error:
            raise WorkspaceError(str(error).replace(str(restored), str(backup))) from None
        ws.close()
        if target.exists():
            target.rmdir()
        ws.place(restored, target)


@contextmanager
def _beside(target: Path) -> Iterator[Path]:
    """A folder on the target's disk, from which the finished thing is renamed."""
    try:
        with tempfile.TemporaryDirectory(prefix=".erlink-", dir=target.parent) as scratch:
            yield Path(scratch)
    except OSError as error:
        problem = f"{target} cannot be written: {error.strerror}. Choose a folder that you may write to."
        raise WorkspaceError(DISK_FULL if is_disk_full(error) else problem) from None
