"""Next month's files: linking them with the project's settings, model and answers."""

import filecmp
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.entities.reopening import compared_columns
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
from erl_core.workspace.core.store.jobs import Job, require_no_job
from erl_core.workspace.core.store.projects import Project, get_project
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.sameness import ids_follow
from erl_core.workspace.core.store.versions import Version, get_version, save_upload, use_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.added_records import NextRecords, with_added
from erl_core.workspace.projects.services.carrying_over import check_carry_over
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.results.services.following import answered_versions
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.runs.services.linking import commit_job_run
from erl_core.workspace.runs.services.runs import use_files_of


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
    """Take new files, by source, and link them. All are checked before any is used, so a refused file changes nothing.

    With `preview` the run waits, until `use_run` puts it in force or it is discarded.
    """
    ws = actor.ws
    project, run = get_project(ws, project_id), run_in_force(ws, project_id)
    with ws.scratch() as scratch:
        copies = {name: scratch / str(number) for number, name in enumerate(files)}
        read = {
            name: _read_next(ws, project, run, name, files[name], copy, drop_answers) for name, copy in copies.items()
        }
        for name, (copy, new) in read.items():
            check_carry_over(ws, project, name, copy, new.records, drop_answers=drop_answers)
        require_no_job(ws, project_id)
        for name, (copy, new) in read.items():
            new.store(ws, project_id, name, save_upload(ws, project_id, copy.name, copy), actor.name)
    try:
        combine_sources(actor, project_id, keep_fields=bool(files) or None)
    except InputError:
        for name in files:
            use_version(ws, project_id, str(project.source(name).version_id))
        raise
    if run.is_on_files_of(project := get_project(ws, project_id)):
        raise InputError("There is nothing new to link. Give a new version of a file, or rows to append.")
    sides = zip(_versions(ws, project_id, run), _versions(ws, project_id, project), strict=True)
    follow = all(ids_follow(old, new) for old, new in sides)
    options = {"run": run.id, "versions": run.versions, "ids_follow": follow, "preview": preview}
    options["answered"] = list(answered_versions(ws, run))
    labels = {"labels": project_labels(ws, project_id) if follow else Labels.of()}
    title = "Linking the new version"
    return start_job(
        actor, project_id, REFRESH, title, settings=_settings(project, run), labels=labels, options=options
    )


@allow(Role.ANALYST)
def discard_refresh(actor: Actor, project_id: str) -> None:
    """Go back to the files of the run in force. The new ones, and their run, stay in the project's history."""
    use_files_of(actor.ws, run_in_force(actor.ws, project_id))


def _settings(project: Project, run: StoredRun) -> Settings:
    """The project's settings, but for those that the model in force was fitted with."""
    fitted = ("method", "fields", "neural", "nicknames")
    return project.settings.but(**{name: getattr(run.settings, name) for name in fitted})


def _versions(ws: Workspace, project_id: str, holder: Project | StoredRun) -> tuple[Version, Version]:
    return get_version(ws, project_id, holder.a_version), get_version(ws, project_id, holder.b_version)


def _compared(project: Project, settings: Settings, name: str) -> list[str]:
    """The columns of a source that bear on a link."""
    if not project.task.clusters:
        return list(compared_columns(settings, "b" if name == "b" else "a"))
    compared = compared_columns(settings, "a", "b")
    if not project.stack:
        return list(compared)
    mapped = [column for member in settings.sources or () if member.name == name for column in member.columns]
    return [own for column in mapped if column.name in compared for own in column.of]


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
    compared = _compared(project, _settings(project, run), name)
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
    run = commit_job_run(ws, job, task, "refresh", use=not task.options["preview"])
    return f"Run {run.number} linked the new version with the project's settings, model and answers."


REFRESH = JobKind("refresh", "erl_core.workspace.runs.jobs.refresh", _commit)
