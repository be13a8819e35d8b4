"""Runs: a row for each, and a folder of files that never change."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from erl_core.domain.errors import InputError
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.tasks import DEDUPE, LINK, UNIFY, Task
from erl_core.entities.cluster_ids import keep_ids
from erl_core.workspace.core.store.projects import Project, get_project, parse_settings
from erl_core.workspace.core.store.workspace import Row, Workspace, new_id


@dataclass(frozen=True)
class StoredRun:
    id: str
    project_id: str
    number: int
    reason: str
    """Why it was made, such as "link" or "refit"."""
    a_version: str
    b_version: str
    settings: Settings
    """As used, with the suggested fields filled in."""
    threshold: float
    links: int
    """The A records that the run linked, before any label overrules it."""
    labels: int
    """The A records whose labels it learned from."""
    seconds: float
    created_by: str
    created_at: datetime
    folder: Path

    @property
    def task(self) -> Task:
        return UNIFY if self.settings.sources else DEDUPE if self.a_version == self.b_version else LINK

    @property
    def versions(self) -> tuple[str, str]:
        return self.a_version, self.b_version

    @property
    def on_files(self) -> dict[str, str]:
        """The parameters of a query about its project and its versions."""
        return {"project_id": self.project_id, "a_version": self.a_version, "b_version": self.b_version}

    @property
    def one_to_one(self) -> bool:
        return self.task.one_to_one(self.settings)

    @property
    def cases(self) -> Path:
        return self.folder / "cases.parquet"

    @property
    def candidates(self) -> Path:
        return self.folder / "candidates.parquet"

    @property
    def learned_from(self) -> Path:
        return self.folder / "learned_from.parquet"

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    @property
    def figures(self) -> dict[str, Any]:
        return self._facts["figures"]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._facts["notes"])

    def is_on_files_of(self, project: Project) -> bool:
        """False once the project has another version of either file."""
        return self.versions == (project.a_version, project.b_version)

    def a_ids(self) -> pd.Series:
        return pd.read_parquet(self.cases, columns=["a_id"])["a_id"]

    def learned_ids(self) -> pd.Series:
        return pd.read_parquet(self.learned_from)["a_id"]

    def load_model(self) -> Model:
        from erl_core.model.saving import load_model

        return load_model(self.model_folder)

    def load(self) -> Run:
        """The whole run. Screens query `cases` and `candidates` in place instead."""
        from erl_core.model.run_files import read_run

        return read_run(self.folder)

    @cached_property
    def _facts(self) -> dict[str, Any]:
        return _facts(self.folder)


def add_run(ws: Workspace, project_id: str, written: Path, **row: Any) -> StoredRun:
    """Move a folder that `write_run` filled into the project. `row` gives reason, the versions, seconds and user."""
    run_id = new_id()
    folder = ws.folder(project_id) / "runs" / run_id
    with ws.transaction():
        ws.place(written, folder)
        ws.run(
            "runs.add",
            id=run_id,
            project_id=project_id,
            settings=(folder / "model" / "settings.toml").read_text(encoding="utf-8"),
            threshold=_facts(folder)["threshold"],
            cases=folder / "cases.parquet",
            labels=pq.read_metadata(folder / "learned_from.parquet").num_rows,
            **row,
        )
        return get_run(ws, project_id, run_id)


def get_run(ws: Workspace, project_id: str, run_id: str | None) -> StoredRun:
    if row := ws.one("runs.get", id=run_id, project_id=project_id):
        return _run(ws, row)
    raise InputError("The project has no such run. Make one on the Link screen.")


def run_in_force(ws: Workspace, project_id: str) -> StoredRun:
    if run_id := get_project(ws, project_id).run_id:
        return get_run(ws, project_id, run_id)
    raise InputError("The project has no links yet. Make them on the Link screen.")


def current_run(ws: Workspace, project: Project) -> StoredRun | None:
    """The run in force, if there is one yet."""
    return get_run(ws, project.id, project.run_id) if project.run_id else None


def all_runs(ws: Workspace, project_id: str) -> list[StoredRun]:
    """Newest first."""
    return [_run(ws, row) for row in ws.rows("runs.all", project_id=project_id)]


def set_run_in_force(ws: Workspace, run: StoredRun) -> None:
    ws.run("projects.set_run", id=run.project_id, run=run.id)


def keep_cluster_ids(written: Path, known: pd.Series) -> None:
    """Give the clusters of a run that is about to be stored the ids that their records are `known` by."""
    from erl_core.model.run_files import write_run_table

    cases = pd.read_parquet(written / "cases.parquet")
    cases["known_as"] = known.reindex(cases["a_id"]).array
    cases["cluster_id"] = keep_ids(cases.set_index("a_id")["cluster_id"], known).array
    write_run_table(cases, written / "cases.parquet")


def _facts(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "run.json").read_text(encoding="utf-8"))


def _run(ws: Workspace, row: Row) -> StoredRun:
    folder = ws.folder(row["project_id"]) / "runs" / row["id"]
    parsed: Row = {"settings": parse_settings(row["settings"])}
    return StoredRun(**row | parsed, folder=folder)
