"""A project's comparisons of methods, and their tables."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.experiments import Basis, Plan
from erl_core.domain.settings import Settings
from erl_core.workspace.core.store.projects import Project, parse_settings
from erl_core.workspace.core.store.workspace import Workspace

LabelSource = Literal["truth", "sample", "import"]


@dataclass(frozen=True)
class Experiment:
    id: str
    project_id: str
    number: int
    plan: Plan
    source: LabelSource
    """Where its labelled records came from."""
    records: int
    a_version: str
    b_version: str
    settings: Settings
    finished: bool
    created_by: str
    created_at: datetime
    folder: Path

    @property
    def basis(self) -> Basis | None:
        """None for those of 0.2.0 and before."""
        file = self.folder / "basis.json"
        return Basis.model_validate_json(file.read_bytes()) if file.exists() else None

    def tables(self) -> dict[str, pd.DataFrame]:
        return {file.stem: pd.read_parquet(file) for file in self.folder.glob("*.parquet")}


def add_experiment(
    ws: Workspace, project: Project, experiment_id: str, plan: Plan, source: LabelSource, records: int, user: str
) -> None:
    ws.run(
        "experiments.add",
        id=experiment_id,
        project_id=project.id,
        plan=plan.model_dump_json(),
        source=source,
        records=records,
        a_version=project.a_version,
        b_version=project.b_version,
        settings=project.settings.to_toml(),
        user=user,
    )


def finish_experiment(ws: Workspace, project_id: str, experiment_id: str, tables: Path, basis: Basis) -> Experiment:
    (tables / "basis.json").write_text(basis.model_dump_json(), encoding="utf-8")
    ws.place(tables, get_experiment(ws, project_id, experiment_id).folder)
    ws.run("experiments.finish", id=experiment_id, project_id=project_id)
    return get_experiment(ws, project_id, experiment_id)


def all_experiments(ws: Workspace, project_id: str) -> list[Experiment]:
    """Newest first."""
    return [
        Experiment(
            plan=Plan.model_validate_json(row.pop("plan")),
            settings=parse_settings(row.pop("settings")),
            folder=ws.folder(project_id) / "experiments" / row["id"],
            **row,
        )
        for row in ws.rows("experiments.all", project_id=project_id)
    ]


def get_experiment(ws: Workspace, project_id: str, experiment_id: str) -> Experiment:
    for experiment in all_experiments(ws, project_id):
        if experiment.id == experiment_id:
            return experiment
    raise InputError("This project has no such comparison. Choose one on the Methods screen.")
