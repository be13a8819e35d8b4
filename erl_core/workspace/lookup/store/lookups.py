"""Quick tests of whether any answer bears on a lookup."""

from collections.abc import Collection

from erl_core.workspace.core.store.additions import all_additions
from erl_core.workspace.core.store.workspace import Workspace


def has_answers(ws: Workspace, project_id: str) -> bool:
    return ws.remembered(("has answers", project_id), lambda: ws.value("lookups.has_answers", project_id=project_id))


def any_claim_on(ws: Workspace, project_id: str, ids: Collection[str]) -> bool:
    """Many times quicker than fetching the claims, of which most records have none."""
    possible = bool(ids) and has_answers(ws, project_id)
    return possible and ws.value("labels.any_claim_on", project_id=project_id, ids=list(ids))


def handed_over(ws: Workspace, project_id: str) -> set[str]:
    """The records that callers have handed to the clerks."""
    return ws.remembered(
        ("handed over", project_id), lambda: {one.a_id for one in all_additions(ws, project_id) if one.cells is None}
    )
