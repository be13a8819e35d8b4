"""The ids of a project's entities as they were given out, and every merge and split since."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

import pandas as pd

from erl_core.domain.tasks import UNIFY
from erl_core.entities.ledger import id_changes
from erl_core.workspace.core.store.frames import columns, frame
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import get_run, run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.results.store.results import final_cluster_ids, links_of
from erl_core.workspace.review.store.labels import labels_stamp

ANSWERS = "Answers"


class IdChange(NamedTuple):
    created_at: datetime
    change: Literal["joined", "split", "gone"]
    before: str
    after: str
    records: int
    cause: str


def entity_ids(ws: Workspace, project_id: str, records: Iterable[str]) -> dict[str, str]:
    """The entity, or with one file the cluster, of each of these records and of its mates. Two files have none."""
    run = run_in_force(ws, project_id)
    if not run.task.clusters:
        return {}
    note_changes(ws, project_id)
    rows = links_of(ws, final_of(ws, run), records)
    return dict(zip(rows["a_id"], rows["cluster_id"], strict=True))


def note_changes(ws: Workspace, project_id: str, cause: str = ANSWERS) -> None:
    """Record how the ids differ from those that were last given out. Call it before any are shown."""
    project = get_project(ws, project_id)
    if not (project.task is UNIFY and project.run_id):
        return
    stamp, noted = f"{project.run_id} {labels_stamp(ws, project_id)}", ws.value("entities.stamp", project_id=project_id)
    if stamp == noted:
        return
    given_out = frame(ws, columns(str="record entity_id"), "entities.given_out", project_id=project_id)
    before = given_out.set_index("record")["entity_id"]
    after = final_cluster_ids(ws, final_of(ws, get_run(ws, project_id, project.run_id)))
    both = pd.concat([before, after], axis=1, keys=["before", "entity_id"]).fillna("").rename_axis("record")
    moved, changes = both[both["before"] != both["entity_id"]].reset_index(), id_changes(before, after)
    with ws.transaction():
        if ws.value("entities.stamp", project_id=project_id) == noted:  # Else another user has just done this.
            ws.run("entities.give_out", project_id=project_id, stamp=stamp, cause=cause, moved=moved, changes=changes)


def entity_changes(ws: Workspace, project_id: str, entity_id: str | None = None) -> list[IdChange]:
    """Those of one entity or of all, newest first."""
    note_changes(ws, project_id)
    return [IdChange(**row) for row in ws.rows("entities.changes", project_id=project_id, entity_id=entity_id)]


def retired_ids(ws: Workspace, project_id: str) -> pd.DataFrame:
    """The entity is blank if all its records have left their sources."""
    note_changes(ws, project_id)
    return frame(ws, columns(str="retired_id entity_id"), "entities.retired", project_id=project_id)
