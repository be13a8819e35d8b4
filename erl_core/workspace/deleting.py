"""Deleting a project, and stopping all that works on it."""

from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import cancel_job
from erl_core.workspace.core.store.projects import all_projects
from erl_core.workspace.lookup.services.indexes import stop_indexing
from erl_core.workspace.projects.store.deleting import remove_project


@allow(Role.MANAGER)
def delete_project(actor: Actor, project_id: str) -> None:
    """Remove the project's records, answers, runs, caches and models, for good."""
    ws = actor.ws
    ws.shut(project_id)
    try:
        cancel_job(actor, project_id)
        stop_indexing(ws.folder(project_id))
        remove_project(ws, project_id)
    except BaseException:
        ws.shut(project_id, all(project.id != project_id for project in all_projects(ws)))
        raise
