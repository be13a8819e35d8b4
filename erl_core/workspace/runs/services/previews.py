"""What a person is shown before they commit a draft."""

from dataclasses import dataclass, field

from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import running_job
from erl_core.workspace.core.store.drafts import Draft, get_draft
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.results.services.changes import Changes, latest_changes
from erl_core.workspace.results.services.objections import objections, sizes


@dataclass(frozen=True)
class Preview:
    draft: Draft
    changes: Changes | None = None
    """None once another run has come into force, since the draft would undo what that changed."""
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)
    objections: list[str] = field(default_factory=list)


@allow(Role.ANALYST)
def preview_draft(actor: Actor, project_id: str) -> Preview | None:
    """None while a job runs, which may overtake the draft."""
    ws = actor.ws
    if not (draft := get_draft(ws, project_id)) or running_job(actor, project_id):
        return None
    if draft.base.id != get_project(ws, project_id).run_id:
        return Preview(draft)
    return Preview(draft, latest_changes(actor, project_id), sizes(ws, draft.base, draft.run), objections(ws, draft))
