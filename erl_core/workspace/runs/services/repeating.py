"""Next month's files: linking them with the project's settings, model and answers."""

import filecmp
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from erl_core.domain.changes import Change
from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.tables import write_snapshot
from erl_core.intake.doubts import encoding_doubts
from erl_core.intake.formats.appending import append_rows, require_new_ids
from erl_core.intake.formats.writing import write_table
from erl_core.intake.headers import require_columns
from erl_core.intake.records import make_records, read_source
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.core.store.jobs import Job, require_no_job
from erl_core.workspace.core.store.projects import Project, get_project
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.sameness import ids_follow
from erl_core.workspace.core.store.sources import current_versions, files_of, set_parts, with_files_of, with_versions
from erl_core.workspace.core.store.versions import Version, get_version, save_upload, versions_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.added_records import NextRecords, with_added
from erl_core.workspace.projects.services.carrying_over import check_carry_over, compared_in, labels_on
from erl_core.workspace.projects.services.sources import OF_THE_STACK, combine_sources, store_stack
from erl_core.workspace.results.services.following import answered_versions
from erl_core.workspace.runs.jobs.options import RefreshOptions
from erl_core.workspace.runs.services.drafts import WAITS, propose, store_job_run


@dataclass(frozen=True)
class NewFile:
    name: str
    data: bytes | Path | Address
    append: bool = False
    """Its rows are added to the file, rather than taking its place."""
    by_lookup: bool = False
    """Its rows came from callers of the lookup route, and stay when the file is next replaced."""

    @classmethod
    def of(cls, table: Address, append: bool = False) -> "NewFile":
        return cls(table.name, table, append)


@allow(Role.ANALYST)
def start_refresh(
    actor: Actor,
    project_id: str,
    files: Mapping[str, NewFile],
    *,
    drop_answers: bool = False,
    preview: bool = False,
) -> Job:
    """Link new files, by source, with the other files in force. Without any, link those on the Data screen.

    The project changes only when the draft is committed. With `preview`, that is left to the caller.
    """
    ws, run = actor.ws, run_in_force(actor.ws, project_id)
    change = Change(reason="refresh", waits="always" if preview else "on a loss")
    if not files:
        combine_sources(actor, project_id)
        if run.is_on_files_of(project := get_project(ws, project_id)):
            raise InputError("There is nothing new to link. Give a new version of a file, or rows to append.")
        return _start(actor, project, change)
    uploaded = get_project(ws, project_id)
    project = with_files_of(ws, uploaded, run)
    # A file that was read in another way since the run is still the same file, and its next version is read so too.
    linked, again = files_of(ws, run), current_versions(ws, uploaded)
    project = with_versions(
        project, [again[n] for n in files if n in again and n in linked and again[n].sha256 == linked[n].sha256]
    )
    versions = _store(actor, project, run, files, drop_answers)
    project = with_versions(project, versions)
    if project.stack:
        stack, settings = store_stack(ws, project, project.settings, actor.name)
        if stack.id != run.a_version:
            set_parts(ws, stack, current_versions(ws, project).values())
        project, change = with_versions(replace(project, settings=settings), [stack]), change.but(settings=OF_THE_STACK)
        versions.append(stack)
    return _start(actor, project, change.but(versions=[version.id for version in versions]))


@allow(Role.ANALYST)
def remake_draft(actor: Actor, project_id: str) -> Job:
    """Link the files that wait again, since another run has come into force."""
    if not (draft := get_draft(actor.ws, project_id)):
        raise InputError("No files wait any longer. Give them again under Repeat.")
    project = with_files_of(actor.ws, get_project(actor.ws, project_id), draft.run)
    return _start(actor, project, draft.change.but(waits="always"))


def _store(actor: Actor, project: Project, run: StoredRun, files: Mapping[str, NewFile], drop: bool) -> list[Version]:
    """All are checked before any is stored."""
    ws, read = actor.ws, []
    with ws.scratch() as scratch:
        for number, (name, file) in enumerate(files.items()):
            copy, new = _read_next(ws, project, run, name, file, scratch / str(number), drop)
            read.append((name, copy, new, check_carry_over(ws, project, name, copy, new.records, drop_answers=drop)))
        require_no_job(ws, project.id)
        return [
            new.store(ws, project.id, name, save_upload(ws, project.id, copy.name, copy), actor.name, numbering)
            for name, copy, new, numbering in read
        ]


def _start(actor: Actor, project: Project, change: Change) -> Job:
    ws, run = actor.ws, run_in_force(actor.ws, project.id)
    follow = all(map(ids_follow, versions_of(ws, project.id, run), versions_of(ws, project.id, project)))
    return start_job(
        actor,
        project.id,
        REFRESH,
        "Linking the new version",
        on=project,
        settings=_settings(project, run),
        labels={"labels": labels_on(ws, project.id, project)},
        options=RefreshOptions(run=run.id, compare_with=(run.versions, *answered_versions(ws, run)) if follow else ()),
        change=change,
    )


def _settings(project: Project, run: StoredRun) -> Settings:
    """The project's settings, but for those that the model in force was fitted with."""
    fitted = ("method", "fields", "neural", "nicknames")
    return project.settings.but(**{name: getattr(run.settings, name) for name in fitted})


def _read_next(
    ws: Workspace, project: Project, run: StoredRun, name: str, file: NewFile, copy: Path, drop: bool
) -> tuple[Path, NextRecords]:
    """A copy of the file that cannot change under us, and its records, read and prepared as the last version was."""
    old = get_version(ws, project.id, project.source(name).version_id)
    source = old.source.but(id=old.layout.id_columns)
    if isinstance(file.data, bytes):
        copy.write_bytes(file.data)
    elif isinstance(file.data, Address):
        write_snapshot(file.data, copy)
    else:
        shutil.copyfile(file.data, copy)
    table = read_source(copy, source.read, file.name)
    if file.append:
        new = NextRecords(make_records(table, source), source)
    else:
        new = with_added(ws, old, table, source, extends=filecmp.cmp(old.upload, copy, shallow=False), drop=drop)
    compared = compared_in(replace(run, settings=_settings(project, run)), name)
    require_columns(file.name, new.records.values.columns, compared, "to compare, as the last version had")
    if not file.append:
        return copy, new
    require_new_ids(old.ids(), new.records, old.name)
    copy = copy.with_suffix(".parquet")
    write_table(append_rows(read_source(old.upload, source.read, old.name), table), copy)
    whole = with_added(ws, old, read_source(copy, source.read, old.name), source, extends=True)
    records = replace(whole.records, doubts=(*encoding_doubts(table, source.read), *whole.records.doubts))
    return copy, NextRecords(records, source, [*whole.added, *(new.records.ids if file.by_lookup else ())])


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    run, change = store_job_run(ws, job, task)
    if not propose(ws, run, change):
        return f"Run {run.number} {WAITS}"
    return f"Run {run.number} linked the new version with the project's settings, model and answers."


REFRESH = JobKind("refresh", "erl_core.workspace.runs.jobs.refresh", _commit)
