"""Opening the extract of a Spark result as a project."""

from pathlib import Path

from erl_core.domain.changes import Change
from erl_core.domain.tasks import DEDUPE, LINK
from erl_core.intake.formats.record_files import RECORDS
from erl_core.model.run_files import write_run
from erl_core.workflows.extracts import read_extract
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.versions import add_version, save_upload
from erl_core.workspace.projects.services.projects import NAME_LENGTH, create_project, update_settings
from erl_core.workspace.runs.services.drafts import commit, store_run


@allow(Role.MANAGER)
def open_extract(actor: Actor, folder: Path | str, name: str | None = None) -> str:
    """Make the project, and return its name."""
    ws, folder = actor.ws, Path(folder)
    a, b, run = read_extract(folder)
    with ws.scratch() as scratch, ws.transaction():
        write_run(run, scratch / "run")
        project = create_project(actor, name or folder.name[:NAME_LENGTH], DEDUPE if run.one_file else LINK)
        versions = []
        for source, records in zip(project.sources, (a, b), strict=False):
            records.original.to_parquet(scratch / RECORDS, index=False)
            upload = save_upload(ws, project.id, RECORDS, scratch / RECORDS)
            reading = getattr(run.settings, source.name)
            versions.append(add_version(ws, project.id, source.name, upload, records, reading, actor.name).id)
        update_settings(actor, project.id, **dict(run.settings))
        stored = store_run(ws, project.id, scratch / "run", (versions[0], versions[-1]), "spark", 0, actor.name)
        commit(ws, stored, Change(reason="spark"))
    return project.name
