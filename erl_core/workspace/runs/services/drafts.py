"""The one way in which a project's result changes: a run is stored as a draft, perhaps waits, and is committed."""

from datetime import UTC, datetime
from pathlib import Path

from erl_core.domain.changes import Change
from erl_core.domain.errors import InputError
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.additions import BY_LOOKUP, refuse_additions, settle_held_additions
from erl_core.workspace.core.store.drafts import Draft, drop_draft, get_draft, keep_draft
from erl_core.workspace.core.store.jobs import Job, require_no_job
from erl_core.workspace.core.store.projects import change_settings, get_project
from erl_core.workspace.core.store.runs import StoredRun, add_run, run_in_force, set_run_in_force
from erl_core.workspace.core.store.sources import parts_of, use_sources
from erl_core.workspace.core.store.versions import use_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.services.following import follow_versions, name_clusters
from erl_core.workspace.results.services.objections import objections
from erl_core.workspace.results.store.entities import note_changes

WAITS = "is not in force yet. It waits for you on the Results screen."


def store_run(
    ws: Workspace, project_id: str, written: Path, versions: tuple[str, str], reason: str, seconds: float, user: str
) -> StoredRun:
    """Add a folder that `write_run` filled to the project's history."""
    name_clusters(ws, project_id, written, versions[0])
    files = {"a_version": versions[0], "b_version": versions[1]}
    return add_run(ws, project_id, written, **files, reason=reason, seconds=seconds, user=user)


def store_job_run(ws: Workspace, job: Job, task: Task) -> tuple[StoredRun, Change]:
    """The run that a worker wrote to the folder "run" of its task, and the change that it was made for."""
    change, seconds = task.change or Change(reason=job.kind), (datetime.now(UTC) - job.created_at).total_seconds()
    versions = task.a_version, task.b_version
    return store_run(ws, job.project_id, task.folder / "run", versions, change.reason, seconds, job.created_by), change


def propose(ws: Workspace, run: StoredRun, change: Change) -> bool:
    """Commit a run, unless a person must see it first. Whether it is now in force."""
    with ws.transaction():
        if change.waits != "never" and get_project(ws, run.project_id).run_id:
            draft = Draft(run, run_in_force(ws, run.project_id), change)
            if change.waits == "always" or objections(ws, draft):
                keep_draft(ws, draft)
                return False
        commit(ws, run, change)
        return True


def commit(ws: Workspace, run: StoredRun, change: Change) -> None:
    """The one place where the run in force changes. Its files, its settings and all that follows change with it."""
    project_id = run.project_id
    with ws.transaction():
        for version_id in change.versions:
            use_version(ws, project_id, version_id)
        change_settings(ws, project_id, **{name: getattr(run.settings, name) for name in change.settings})
        note_changes(ws, project_id)
        follow_versions(ws, run)
        set_run_in_force(ws, run)
        note_changes(ws, project_id, f"Run {run.number}")
        settle_held_additions(ws, run)
        # New files go on waiting for as long as they would follow the same ones. Any other draft is overtaken.
        if (draft := get_draft(ws, project_id)) and not (draft.has_new_files and draft.base.versions == run.versions):
            drop_draft(ws, project_id)


@allow(Role.ANALYST)
def commit_draft(actor: Actor, project_id: str, run_id: str) -> None:
    """Put in force the draft that the user has seen, which is named by its run."""
    ws = actor.ws
    with ws.transaction():
        if (in_force := get_project(ws, project_id).run_id) == run_id:
            return
        require_no_job(ws, project_id)
        if not (draft := get_draft(ws, project_id)) or (draft.run.id, draft.base.id) != (run_id, in_force):
            raise InputError("Nothing was put in force, because the project has changed since this draft was made.")
        commit(ws, draft.run, draft.change)


@allow(Role.ANALYST)
def discard_draft(actor: Actor, project_id: str, run_id: str) -> None:
    """Its run stays in the history. If it linked the files on the Data screen, that goes back to those in force."""
    ws = actor.ws
    with ws.transaction():
        if not (draft := get_draft(ws, project_id)) or draft.run.id != run_id:
            return
        drop_draft(ws, project_id)
        if draft.has_new_files and draft.run.is_on_files_of(get_project(ws, project_id)):
            use_files_of(ws, run_in_force(ws, project_id))
        if draft.run.created_by == BY_LOOKUP:
            refuse_additions(ws, project_id, draft.run.created_at, "An analyst discarded the run that would add it.")


def use_files_of(ws: Workspace, run: StoredRun) -> None:
    """Make a run's versions the ones that the next Link uses, and its sources the project's."""
    with ws.transaction():
        for version_id in set(run.versions):
            use_version(ws, run.project_id, version_id)
        if parts := parts_of(ws, run.project_id, run.a_version):
            used = run.settings
            use_sources(ws, run.project_id, parts.values(), [one.name for one in used.sources or () if one.unique])
            change_settings(ws, run.project_id, sources=used.sources, fields=used.fields, ignore=used.ignore)
