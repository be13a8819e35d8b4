"""A project's runs, and which of them is in force."""

from pathlib import Path

from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.projects import change_settings, get_project
from erl_core.workspace.core.store.runs import StoredRun, add_run, all_runs, get_run, run_in_force, set_run_in_force
from erl_core.workspace.core.store.sources import is_stacked, parts_of, use_sources
from erl_core.workspace.core.store.versions import use_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.services.following import follow_versions, name_clusters
from erl_core.workspace.results.store.entities import note_changes


@allow(Role.ANALYST)
def list_runs(actor: Actor, project_id: str) -> list[StoredRun]:
    """Newest first."""
    return all_runs(actor.ws, project_id)


@allow(Role.ANALYST)
def use_run(actor: Actor, project_id: str, run_id: str) -> None:
    """Go back to an earlier run, or forward again, with its files and settings. Answers stay as they are.

    Files that were uploaded and not yet linked stay too, with the settings that name their columns.
    """
    ws = actor.ws
    with ws.transaction():
        run, project = get_run(ws, project_id, run_id), get_project(ws, project_id)
        kept = {"a", "b", "merge", "newest_by"}
        linked = run.is_on_files_of(project) or run_in_force(ws, project_id).is_on_files_of(project)
        if linked and is_stacked(ws, project):
            use_files_of(ws, run)
        else:
            kept |= {"fields", "ignore", "rules", "blocking", "sources"}
        change_settings(ws, project_id, **{name: value for name, value in run.settings if name not in kept})
        put_in_force(ws, project_id, run_id)


def use_files_of(ws: Workspace, run: StoredRun) -> None:
    """Make a run's versions the ones that the next run uses, and its sources the project's."""
    with ws.transaction():
        for version_id in set(run.versions):
            use_version(ws, run.project_id, version_id)
        if parts := parts_of(ws, run.project_id, run.a_version):
            used = run.settings
            use_sources(ws, run.project_id, parts.values(), [one.name for one in used.sources or () if one.unique])
            change_settings(ws, run.project_id, sources=used.sources, fields=used.fields, ignore=used.ignore)


def commit_run(
    ws: Workspace,
    project_id: str,
    written: Path,
    *,
    a_version: str,
    b_version: str,
    reason: str,
    seconds: float,
    user: str,
    use: bool = True,
) -> StoredRun:
    """Store a folder that `write_run` filled and, with `use`, put the run in force."""
    with ws.transaction():
        name_clusters(ws, project_id, written, a_version)
        run = add_run(
            ws, project_id, written, a_version=a_version, b_version=b_version, reason=reason, seconds=seconds, user=user
        )
        if use:
            put_in_force(ws, project_id, run.id)
    return run


def put_in_force(ws: Workspace, project_id: str, run_id: str) -> None:
    """The one place where the run in force changes. Whatever follows from it changes in the same transaction."""
    with ws.transaction():
        run = get_run(ws, project_id, run_id)
        note_changes(ws, project_id)
        follow_versions(ws, run)
        set_run_in_force(ws, run)
        note_changes(ws, project_id, f"Run {run.number}")
