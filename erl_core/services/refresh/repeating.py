"""Next month's files: linking them with the project's settings, model and answers."""

import filecmp
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.entities.reopening import compared_columns
from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.tables import write_snapshot
from erl_core.intake.doubts import encoding_doubts
from erl_core.intake.formats.appending import append_rows, require_new_ids
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import write_table
from erl_core.intake.headers import require_columns
from erl_core.intake.records import load_records, make_records
from erl_core.jobs.task import Task
from erl_core.services.access import Actor, Role, allow
from erl_core.services.jobs import JobKind, start_job
from erl_core.services.refresh.following import answered_versions
from erl_core.services.runs.linking import commit_job_run
from erl_core.services.runs.runs import use_files_of
from erl_core.store.jobs import Job, latest_job
from erl_core.store.labels import answers_on_source, project_labels
from erl_core.store.projects import Project, get_project
from erl_core.store.runs import StoredRun, run_in_force
from erl_core.store.sameness import ids_follow
from erl_core.store.versions import Side, Version, add_version, get_version, save_upload
from erl_core.store.workspace import Workspace, owner_of


class AnswersCannotFollow(InputError):
    """The project has answers, and nothing says which records of the new file they are about."""


@dataclass(frozen=True)
class NewFile:
    name: str
    data: bytes | Path | Address
    append: bool = False
    """Its rows are added to the file, rather than taking its place."""

    @classmethod
    def of(cls, table: Address, append: bool = False) -> "NewFile":
        return cls(table.name, table, append)


@allow(Role.ANALYST)
def start_refresh(
    actor: Actor,
    project_id: str,
    a: NewFile | None = None,
    b: NewFile | None = None,
    *,
    drop_answers: bool = False,
    preview: bool = False,
) -> Job:
    """Take new files and link them. Both are checked before either is stored, so a refused file changes nothing.

    With `preview` the run waits, until `use_run` puts it in force or it is discarded.
    """
    ws = actor.ws
    project, run = get_project(ws, project_id), run_in_force(ws, project_id)
    if (a or b) and project.many_files:
        raise InputError("This project has many sources. Name the one that a file is for: --source NAME=FILE.")
    if b and project.one_file:
        raise InputError("This project has only one file. Give its new version as file A.")
    if not (a or b) and (project.a_version, project.b_version) == (run.a_version, run.b_version):
        raise InputError("There is nothing new to link. Give a new version of a file, or rows to append.")
    given: dict[Side, NewFile | None] = {"a": a, "b": b}
    with ws.scratch() as scratch:
        read = {side: read_next(ws, project, run, side, file, scratch) for side, file in given.items() if file}
        for side, (copy, records, _) in read.items():
            if not drop_answers:
                check_carry_over(actor, project_id, side, copy, records)
        if (job := latest_job(ws, project_id)) and job.state == "running":
            raise InputError(f"Another job is running: {job.title}. Wait for it, or cancel it.")
        for side, (copy, records, source) in read.items():
            add_version(ws, project_id, side, save_upload(ws, project_id, copy.name, copy), records, source, actor.name)
    project = get_project(ws, project_id)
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
def check_carry_over(actor: Actor, project_id: str, side: Side, upload: Path, records: Records) -> None:
    """Refuse a file that the project's answers could not follow into."""
    ws, project = actor.ws, get_project(actor.ws, project_id)
    if not (version_id := getattr(project, f"{side}_version")):
        return
    old = get_version(ws, project_id, version_id)
    if old.layout.id_columns == records.id_columns and (
        records.id_columns or filecmp.cmp(old.upload, upload, shallow=False)
    ):
        return
    if (owner := owner_of(project_id)) != project_id and answers_on_source(ws, owner, project.name):
        raise InputError(
            f"The project's answers on {project.name} cannot follow into {records.name}, since no id says which "
            "record is which in both. Keep the file as it is, or remove the source and add this one under another name."
        )
    if answers := len(project_labels(ws, project_id)):
        known_by = " + ".join(f"“{name}”" for name in old.layout.id_columns)
        cause = f"by {known_by}, and the new ones would not be"
        if not known_by:
            cause = "only by their row numbers, and in a new version a row number may mean someone else"
        raise AnswersCannotFollow(
            f"The project's answers ({answers:,}) cannot be carried over: the records of {old.name} are known {cause}. "
            "Keep the file as it is, or go on without the answers, in the Repeat tab of the Results screen or with "
            "erlink refresh --drop-answers."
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


def read_next(
    ws: Workspace, project: Project, run: StoredRun | None, side: Side, file: NewFile, scratch: Path
) -> tuple[Path, Records, Source]:
    """A copy of the file that cannot change under us, and its records, read and prepared as the last version was."""
    old = get_version(ws, project.id, getattr(project, f"{side}_version"))
    source, copy = old.source.but(id=old.layout.id_columns), scratch / side
    if isinstance(file.data, bytes):
        copy.write_bytes(file.data)
    elif isinstance(file.data, Address):
        write_snapshot(file.data, copy)
    else:
        shutil.copyfile(file.data, copy)
    table = read_table(copy, source.read, file.name)
    records = make_records(table, source)
    settings = _settings(project, run) if run else Settings()
    compared = compared_columns(settings, "a", "b") if project.one_file else compared_columns(settings, side)
    require_columns(file.name, records.values.columns, compared, "to compare, as the last version had")
    if file.append:
        require_new_ids(old.ids(), records, old.name)
        copy = copy.with_suffix(".parquet")
        write_table(append_rows(read_table(old.upload, source.read, old.name), table), copy)
        whole = load_records(copy, source, old.name)
        records = replace(whole, doubts=(*encoding_doubts(table, source.read), *whole.doubts))
    return copy, records, source


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    run = commit_job_run(ws, job, task, "refresh", use=not task.options["preview"])
    return f"Run {run.number} linked the new version with the project's settings, model and answers."


REFRESH = JobKind("refresh", "erl_core.jobs.refresh", _commit)
