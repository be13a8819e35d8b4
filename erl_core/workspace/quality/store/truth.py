"""A project's truth: every true pair of one version of its files."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.evaluation.partial_truth import named_by, rows_of_truth
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.sameness import same_records
from erl_core.workspace.core.store.versions import OnFiles, get_version
from erl_core.workspace.core.store.workspace import Workspace, new_id

Covers = Literal["all", "named"]


@dataclass(frozen=True)
class Truth:
    id: str
    project_id: str
    name: str
    a_version: str
    b_version: str
    pairs: int
    created_by: str
    created_at: datetime
    covers: Covers | None
    """As an analyst said. Until then it is taken to cover all records, unless it looks partial."""
    file: Path
    """Parquet, with a_id and b_id. An empty b_id names a record without a partner."""
    records: Path
    """The records of A."""

    def load(self) -> Labels:
        ids = self.named() if self.covers == "named" else pd.read_parquet(self.records, columns=["id"])["id"]
        pairs = pd.read_parquet(self.file).query("b_id != ''")
        return Labels(pairs.assign(match=True, origin="import"), pd.Index(ids).rename(None))

    def named(self) -> pd.Index:
        return named_by(pd.read_parquet(self.file), self.a_version == self.b_version)


def replace_truth(ws: Workspace, project: Project, name: str, labels: Labels, user: str) -> None:
    truth_id = new_id()
    with ws.scratch() as scratch:
        rows_of_truth(labels).to_parquet(scratch / "truth", index=False)
        ws.place(scratch / "truth", _file(ws, project.id, truth_id))
    with ws.transaction():
        earlier = get_truth(ws, project.id)
        ws.run("truth.remove", project_id=project.id)
        ws.run(
            "truth.add",
            id=truth_id,
            project_id=project.id,
            name=name,
            a_version=project.a_version,
            b_version=project.b_version,
            pairs=len(labels.matches),
            user=user,
        )
    if earlier:
        earlier.file.unlink(missing_ok=True)


def set_covers(ws: Workspace, project_id: str, covers: Covers) -> None:
    ws.run("truth.set_covers", project_id=project_id, covers=covers)


def remove_truth(ws: Workspace, project_id: str) -> None:
    if truth := get_truth(ws, project_id):
        ws.run("truth.remove", project_id=project_id)
        truth.file.unlink(missing_ok=True)


def get_truth(ws: Workspace, project_id: str) -> Truth | None:
    """The truth that was loaded last, for whichever versions."""
    if row := ws.one("truth.get", project_id=project_id):
        records = get_version(ws, project_id, row["a_version"]).records
        return Truth(**row, file=_file(ws, project_id, row["id"]), records=records)
    return None


def truth_for(ws: Workspace, project_id: str, files: OnFiles) -> Truth | None:
    """The truth, if it describes the records of this run or project."""
    truth = get_truth(ws, project_id)
    return truth if truth and same_records(ws, project_id, truth, files) else None


def _file(ws: Workspace, project_id: str, truth_id: str) -> Path:
    return ws.folder(project_id) / "truth" / f"{truth_id}.parquet"
