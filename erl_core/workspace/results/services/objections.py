"""Why a draft should not come into force unseen. No sentence holds a record's value."""

from erl_core.domain.consent import MOST_CHANGE
from erl_core.workspace.core.store.drafts import Draft
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.sameness import ids_follow
from erl_core.workspace.core.store.sources import files_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.carrying_over import labels_on
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.results.store.repeats import changes_between
from erl_core.workspace.results.store.results import linked_records
from erl_core.workspace.review.store.labels import project_labels

LINKED = "Linked records"


def objections(ws: Workspace, draft: Draft) -> list[str]:
    found = [*losses(ws, draft), *other_records(ws, draft)]
    return found or (_upheaval(ws, draft) if draft.change.waits == "on a change" else [])


def sizes(ws: Workspace, before: StoredRun, after: StoredRun) -> dict[str, tuple[int, int]]:
    """The rows of each file and the linked records, before and after."""
    old, task = files_of(ws, before), after.task
    rows = {
        task.of_side("Rows", name) if task.sources else f"Rows of {name}": (old[name].size, new.size)
        for name, new in files_of(ws, after).items()
        if name in old
    }
    return rows | {LINKED: (linked_records(ws, final_of(ws, before)), linked_records(ws, final_of(ws, after)))}


def losses(ws: Workspace, draft: Draft, most: float = MOST_CHANGE) -> list[str]:
    return [
        f"{what} would fall from {before:,} to {after:,}, by {1 - after / before:.1%}."
        for what, (before, after) in sizes(ws, draft.base, draft.run).items()
        if before - after > most * before + 1e-9
    ]


def other_records(ws: Workspace, draft: Draft) -> list[str]:
    """Where ids no longer mean what they did."""
    old, project_id = files_of(ws, draft.base), draft.run.project_id
    found = [
        f"The ids in {new.name} seem to mean other records than they did."
        for name, new in files_of(ws, draft.run).items()
        if name in old and old[name].numbering != new.numbering and not ids_follow(old[name], new)
    ]
    if answers := len(project_labels(ws, project_id)) - len(labels_on(ws, project_id, draft.run)):
        found.append(f"The project's answers ({answers:,}) cannot follow into these files, and would no longer count.")
    return found


def _upheaval(ws: Workspace, draft: Draft) -> list[str]:
    before, after = final_of(ws, draft.base), final_of(ws, draft.run)
    moved, linked = changes_between(ws, before, after)["a_id"].nunique(), linked_records(ws, before)
    if moved <= MOST_CHANGE * linked:
        return []
    return [f"The links of {moved:,} records would change, and {linked:,} are linked now."]
