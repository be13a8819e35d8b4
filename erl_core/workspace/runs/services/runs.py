"""A project's runs, and which of them is in force."""

from erl_core.domain.changes import Change
from erl_core.workspace.core.services.access import Actor, Role, allow, guarded
from erl_core.workspace.core.store.jobs import require_no_job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import all_runs, get_run, run_in_force
from erl_core.workspace.core.store.sources import is_stacked
from erl_core.workspace.runs.services.drafts import commit, use_files_of

list_runs = guarded(Role.ANALYST, all_runs)


@allow(Role.ANALYST)
def use_run(actor: Actor, project_id: str, run_id: str) -> None:
    """Go back to an earlier run, or forward again, with its files and settings. Answers stay as they are.

    Files that were uploaded and not yet linked stay too, with the settings that name their columns.
    """
    ws = actor.ws
    with ws.transaction():
        require_no_job(ws, project_id)
        run, project = get_run(ws, project_id, run_id), get_project(ws, project_id)
        kept = {"a", "b", "merge", "newest_by"}
        linked = run.is_on_files_of(project) or run_in_force(ws, project_id).is_on_files_of(project)
        if linked and is_stacked(ws, project):
            use_files_of(ws, run)
        else:
            kept |= {"fields", "ignore", "rules", "blocking", "sources"}
        commit(ws, run, Change(reason=run.reason, settings=tuple(name for name, _ in run.settings if name not in kept)))
