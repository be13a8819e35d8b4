"""Labels: what the judgements and imports in force add up to."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.store.projects import get_project
from erl_core.store.queue import mark_stale
from erl_core.store.workspace import Workspace, new_id


@dataclass(frozen=True)
class Import:
    id: str
    name: str
    origin: str
    records: int
    """The A records that it labels."""
    created_by: str
    created_at: datetime


def project_labels(ws: Workspace, project_id: str) -> Labels:
    """The settled answers, never an audit's. They may name records that a newer version of a file has dropped."""
    pairs = ws.table("labels.pairs", project_id=project_id, one_file=get_project(ws, project_id).one_file)
    complete = ws.table("labels.complete", project_id=project_id)["a_id"].rename(None)
    return Labels(pairs.astype(Labels.of().pairs.dtypes), pd.Index(complete, dtype="str"))


def labels_stamp(ws: Workspace, project_id: str) -> str:
    """A key for caches. It changes whenever the labels may have."""
    return ws.value("labels.stamp", project_id=project_id)


def add_import(ws: Workspace, project_id: str, name: str, labels: Labels, user: str, origin: str = "import") -> Import:
    with ws.transaction():
        ws.run(
            "labels.add_import",
            id=new_id(),
            project_id=project_id,
            name=name,
            origin=origin,
            records=len(labels),
            user=user,
            pairs=labels.pairs,
            complete=pd.DataFrame({"a_id": labels.complete}),
        )
        mark_stale(ws, project_id)
        return all_imports(ws, project_id)[0]


def all_imports(ws: Workspace, project_id: str) -> list[Import]:
    """Those that were not withdrawn, newest first."""
    return [Import(**row) for row in ws.rows("labels.imports", project_id=project_id)]


def remove_import(ws: Workspace, project_id: str, import_id: str, user: str) -> None:
    with ws.transaction():
        ws.run("labels.withdraw_import", id=import_id, project_id=project_id, user=user)
        mark_stale(ws, project_id)
