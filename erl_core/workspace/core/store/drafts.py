"""Drafts: runs that are stored and not in force, with the files and settings that would come into force with them."""

from dataclasses import dataclass

from erl_core.domain.changes import Change
from erl_core.workspace.core.store.runs import StoredRun, get_run
from erl_core.workspace.core.store.workspace import Workspace


@dataclass(frozen=True)
class Draft:
    run: StoredRun
    base: StoredRun
    """The run that was in force when it was made."""
    change: Change

    @property
    def has_new_files(self) -> bool:
        return self.run.versions != self.base.versions


def keep_draft(ws: Workspace, draft: Draft) -> None:
    """It takes the place of any other, whose run stays in the history."""
    ids = {"project_id": draft.run.project_id, "run_id": draft.run.id, "base_id": draft.base.id}
    ws.run("drafts.keep", **ids, change=draft.change.model_dump_json())


def get_draft(ws: Workspace, project_id: str) -> Draft | None:
    if not (row := ws.one("drafts.get", project_id=project_id)):
        return None
    run, base = (get_run(ws, project_id, row[name]) for name in ("run_id", "base_id"))
    return Draft(run, base, Change.model_validate_json(row["change"]))


def drop_draft(ws: Workspace, project_id: str) -> None:
    ws.run("drafts.drop", project_id=project_id)
