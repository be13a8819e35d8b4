"""Opening a run that was made elsewhere as a project: the extract of a Spark result, or a result from Python."""

from dataclasses import replace
from pathlib import Path

from erl_core.domain.changes import Change
from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import Source
from erl_core.domain.sources import KEY
from erl_core.domain.tasks import DEDUPE, LINK, UNIFY
from erl_core.intake.formats.record_files import RECORDS
from erl_core.model.run_files import read_compared, write_run
from erl_core.workflows.extracts import read_extract
from erl_core.workflows.handover import Handover, read_handover
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import keep_cluster_ids
from erl_core.workspace.core.store.sources import add_source, mark_unique
from erl_core.workspace.core.store.versions import add_version, save_upload
from erl_core.workspace.projects.services.projects import NAME_LENGTH, create_project, list_projects, update_settings
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.review.services.labels import import_labels
from erl_core.workspace.runs.services.drafts import commit, store_run


@allow(Role.MANAGER)
def open_extract(actor: Actor, folder: Path | str, name: str | None = None) -> str:
    """Make the project, and return its name."""
    folder = Path(folder)
    a, b, run = read_extract(folder)
    files = {"a": (a, run.settings.a)} | ({} if run.one_file else {"b": (b, run.settings.b)})
    return _open(actor, name or folder.name[:NAME_LENGTH], Handover(files, run, folder / "run", None, None), "spark")


@allow(Role.MANAGER)
def open_handover(actor: Actor, folder: Path | str, name: str) -> str:
    """The name must be new, since it is how a program finds the project's answers again."""
    given = read_handover(Path(folder))
    with actor.ws.transaction():
        if any(project.name.split() == name.split() for project in list_projects(actor)):
            raise InputError(f"The workspace has a project called “{name}”, which is left as it is. Give a new name.")
        return _open(actor, name, given, "python")


def _open(actor: Actor, name: str, given: Handover, reason: str) -> str:
    ws, run, settings = actor.ws, given.run, given.run.settings
    with ws.scratch() as scratch, ws.transaction():
        project = create_project(actor, name, UNIFY if settings.sources else DEDUPE if run.one_file else LINK)
        for member in settings.sources or ():
            add_source(ws, project.id, member.name)
            mark_unique(ws, project.id, member.name, bool(member.unique))
        for source, (records, reading) in given.files.items():
            records.original.to_parquet(scratch / RECORDS, index=False)
            upload = save_upload(ws, project.id, RECORDS, scratch / RECORDS)
            add_version(ws, project.id, source, upload, records, reading, actor.name)
        if settings.sources:  # In a project, file A is the table of all records.
            settings = settings.but(a=Source(id=KEY), b=Source())
        update_settings(actor, project.id, **dict(settings))
        combine_sources(actor, project.id, keep_fields=True)
        project = get_project(ws, project.id)
        if given.labels:
            import_labels(actor, project.id, "Labels from Python", given.labels)
        model = replace(run.model, settings=project.settings) if settings.sources else run.model
        written = scratch / "run"
        write_run(replace(run, model=model, compared=read_compared(given.run_folder)), written, given.run_folder)
        if given.known_as is not None:
            keep_cluster_ids(written, given.known_as)
        assert project.a_version and project.b_version
        stored = store_run(ws, project.id, written, (project.a_version, project.b_version), reason, 0, actor.name)
        commit(ws, stored, Change(reason=reason))
    return project.name
