"""A project's files: taking them in, reading them in another way, and looking at them."""

import os
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import Filter, Source, Step
from erl_core.intake.formats import limits
from erl_core.intake.formats.reading import read_table
from erl_core.intake.headers import require_columns
from erl_core.intake.pairing.sharing import seems_unique
from erl_core.intake.prepare import apply_step, columns_needed
from erl_core.intake.records import read_source
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.additions import added_ids
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.sources import current_versions, mark_unique
from erl_core.workspace.core.store.versions import (
    Version,
    all_versions,
    get_version,
    records_at,
    save_upload,
    use_version,
)
from erl_core.workspace.projects.services.added_records import with_added
from erl_core.workspace.projects.services.carrying_over import check_carry_over
from erl_core.workspace.projects.services.fields import fit_fields

FOLDER_VARIABLE = "ERLINK_INPUT_DIR"
TRIAL_ROWS = 2_000

_EXTENSIONS = {
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".xlsx",
    ".xlsm",
    ".xlsb",
    ".xls",
    ".ods",
    ".parquet",
    ".jsonl",
    ".ndjson",
    ".ris",
    ".bib",
    ".nbib",
}
_MOST_LISTED = 1_000


@dataclass(frozen=True)
class Upload:
    """Bytes that the project holds, which may not be readable yet."""

    name: str
    stored_as: str

    @classmethod
    def of(cls, version: Version) -> "Upload":
        return cls(version.name, version.upload.name)


@dataclass(frozen=True, eq=False)
class Trial:
    """What a preparation step does to the first records."""

    table: pd.DataFrame
    """The affected records, with the columns that the step reads and writes."""
    affected: int
    """The records that it changes or, for a filter, leaves out."""
    tried: int


@allow(Role.ANALYST)
def current_files(actor: Actor, project_id: str) -> dict[str, Version | None]:
    """By source."""
    project = get_project(actor.ws, project_id)
    return {source.name: None for source in project.sources} | current_versions(actor.ws, project)


@allow(Role.ANALYST)
def linked_files(actor: Actor, project_id: str) -> list[Version]:
    """The one or two tables whose columns the fields name."""
    return [get_version(actor.ws, project_id, one.version_id) for one in get_project(actor.ws, project_id).linked]


@allow(Role.ANALYST)
def keep_upload(actor: Actor, project_id: str, name: str, data: bytes) -> Upload:
    get_project(actor.ws, project_id)
    limits.check_size(name, len(data))
    return Upload(name, save_upload(actor.ws, project_id, name, data).name)


@allow(Role.ANALYST)
def discard_upload(actor: Actor, project_id: str, upload: Upload) -> None:
    """Remove an upload that was refused, unless a version was read from the same bytes."""
    path = _path(actor, project_id, upload)
    if all(version.upload != path for version in all_versions(actor.ws, project_id)):
        path.unlink(missing_ok=True)


@allow(Role.ANALYST)
def folder_files(actor: Actor) -> list[str] | None:
    """The files in the folder that the operator allows, or None when there is no such folder."""
    if not os.environ.get(FOLDER_VARIABLE):
        return None
    root = Path(os.environ[FOLDER_VARIABLE]).resolve()
    found = (path.relative_to(root).as_posix() for path in root.rglob("*") if _is_offered(actor, root, path))
    return sorted(islice(found, _MOST_LISTED))


@allow(Role.ANALYST)
def folder_path(actor: Actor, name: str) -> Path:
    """Where one of `folder_files` lies."""
    if name not in (folder_files(actor) or ()):
        raise InputError(f"{name} is not in the server's folder. Choose one of the files that are listed.")
    path = Path(os.environ[FOLDER_VARIABLE]) / name
    if not os.access(path, os.R_OK):
        raise InputError(f"The server may not read {name}. Ask the operator to change its permissions.")
    limits.check_size(name, path.stat().st_size)
    return path


@allow(Role.ANALYST)
def keep_from_folder(actor: Actor, project_id: str, name: str) -> Upload:
    """Copy one of `folder_files`, so that later changes to it leave the project's runs as they were."""
    get_project(actor.ws, project_id)
    path = folder_path(actor, name)
    return Upload(path.name, save_upload(actor.ws, project_id, name, path).name)


@allow(Role.ANALYST)
def use_upload(actor: Actor, project_id: str, name: str, upload: Upload, reading: Source | None = None) -> Version:
    """Read an upload, by default as the last one was read, and make it the file of the source with this name.

    If it cannot be read, the project stays as it was.
    """
    ws, project = actor.ws, get_project(actor.ws, project_id)
    last = current_versions(ws, project).get(project.source(name).name)
    reading = reading or (last.source if last else Source())
    path = _path(actor, project_id, upload)
    table = read_source(path, reading.read, upload.name)
    new = with_added(ws, last, table, reading, extends=last is not None and last.upload == path)
    numbering = check_carry_over(ws, project, name, path, new.records)
    version = use_version(ws, project_id, new.store(ws, project_id, name, path, actor.name, numbering).id)
    if not project.stack:
        fit_fields(ws, project_id, {version.id: new.records})
    elif not last:
        mark_unique(ws, project_id, name, seems_unique(new.records))
    return version


@allow(Role.ANALYST)
def count_added(actor: Actor, project_id: str, version_id: str) -> int:
    """How many of a version's records came by lookup."""
    return len(added_ids(actor.ws, get_version(actor.ws, project_id, version_id)))


@allow(Role.ANALYST)
def peek(actor: Actor, project_id: str, upload: Upload, source: Source) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The columns and sheets of an upload that could not be used, as far as it can be read."""
    path = _path(actor, project_id, upload)
    for read in (source.read, source.read.but(sheet=None)):
        try:
            table = read_table(path, read, upload.name)
        except InputError:
            continue
        return tuple(table.cells.columns), table.sheets
    return (), ()


@allow(Role.ANALYST)
def first_records(actor: Actor, project_id: str, version_id: str, size: int = 100) -> pd.DataFrame:
    """After any preparation."""
    return records_at(actor.ws, get_version(actor.ws, project_id, version_id), range(size)).reset_index(drop=True)


@allow(Role.ANALYST)
def try_step(actor: Actor, project_id: str, version_id: str, step: Step) -> Trial:
    version = get_version(actor.ws, project_id, version_id)
    before = first_records(actor, project_id, version_id, TRIAL_ROWS)
    require_columns(version.name, before.columns, columns_needed(step), "to prepare")
    after = apply_step(step, before, version.layout.read)
    if isinstance(step, Filter):
        left_out = before.drop(after.index)
        return Trial(left_out[list(dict.fromkeys([step.column, *before.columns]))], len(left_out), len(before))
    changed = after != before.reindex(columns=after.columns, fill_value="")
    written = [name for name in after.columns if changed[name].any() or name not in before.columns]
    shown = [before[list(columns_needed(step) or written)].add_prefix("Before: "), after[written].add_prefix("After: ")]
    table = pd.concat(shown, axis=1)[changed.any(axis=1)]
    return Trial(table, len(table), len(before))


def _path(actor: Actor, project_id: str, upload: Upload) -> Path:
    return actor.ws.folder(project_id) / "uploads" / Path(upload.stored_as).name


def _is_offered(actor: Actor, root: Path, path: Path) -> bool:
    """Links that lead out of the folder are not followed, and the workspace may lie inside it."""
    if path.suffix.lower() not in _EXTENSIONS or any(part.startswith(".") for part in path.relative_to(root).parts):
        return False
    real = path.resolve()
    return real.is_relative_to(root) and not real.is_relative_to(actor.ws.path) and real.is_file()
