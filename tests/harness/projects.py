"""Projects made in the test's own process, which is quicker than through a browser and a worker."""

import pandas as pd

from erl_core.domain.changes import Change
from erl_core.domain.settings.files import Source
from erl_core.domain.tasks import DEDUPE, LINK
from erl_core.intake.records import load_records
from erl_core.workspace.core.store.versions import add_version, get_version, save_upload
from erl_core.workspace.projects.services.projects import create_project, open_project, update_settings
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.runs.services.drafts import propose, store_run
from erl_core.workspace.runs.services.scheduled import refresh_project
from tests.harness.workers import jobs_here


def make_project(actor, a, b=None, /, *, link=True, name="Test", **settings):
    """A project on two DataFrames, or on one, with a run in force unless `link` is false."""
    project = create_project(actor, name, DEDUPE if b is None else LINK)
    for side, table in (("a", a), ("b", b)):
        if table is not None:
            add_file(actor, project.id, side, table, settings.pop(side, None))
    update_settings(actor, project.id, **settings)
    return link_here(actor, project.id) if link else open_project(actor, project.id)


def add_file(actor, project_id, side, table, source=None):
    name, source = f"{side}.csv", source or Source()
    upload = save_upload(actor.ws, project_id, name, table.to_csv(index=False).encode())
    return add_version(actor.ws, project_id, side, upload, load_records(upload, source, name), source, actor.name)


def link_here(actor, project_id, labels=None):
    """Make a run on the project's files and put it in force."""
    from erl_core.model.run_files import write_run
    from erl_core.workflows.linking import link_records

    ws, project = actor.ws, open_project(actor, project_id)
    a = get_version(ws, project_id, project.a_version).load()
    b = None if project.task.clusters else get_version(ws, project_id, project.b_version).load()
    with ws.scratch() as scratch:
        write_run(link_records(a, b, project.settings, labels), scratch / "run")
        propose_written(actor, project, scratch / "run")
    return open_project(actor, project_id)


def propose_written(actor, project, folder, reason="link", waits="never"):
    run = store_run(actor.ws, project.id, folder, (project.a_version, project.b_version), reason, 1, actor.name)
    propose(actor.ws, run, Change(reason=reason, waits=waits))
    return run


def refresh_here(actor, project_id, folder, **tables):
    """As `erlink refresh` does, with these tables by source."""
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    with jobs_here():
        return refresh_project(actor, project_id, **{name: str(folder / f"{name}.csv") for name in tables}, max_drop=1)


def result_of(actor, project_id):
    return pd.concat(result_tables(actor, project_id), ignore_index=True)
