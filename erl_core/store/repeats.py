"""Repeats: the first run on new versions of a project's files, and how its links differ from those before."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from erl_core.entities.changes import link_changes
from erl_core.intake.formats.writing import write_table
from erl_core.store.final import Final
from erl_core.store.runs import StoredRun
from erl_core.store.workspace import Workspace


@dataclass(frozen=True)
class Repeat:
    run_id: str
    previous_run_id: str
    notes: list[str]
    """What changed in the files, and which answers were reopened."""
    warnings: list[str]
    created_at: datetime


def add_repeat(ws: Workspace, before: Final, run: StoredRun, notes: list[str], warnings: list[str]) -> None:
    """Keep the links as they stand, since later answers will change what the earlier run gives."""
    with ws.scratch() as scratch:
        links = ws.table("results.pairs", **before.parameters).astype({"a_id": "str", "b_id": "str"})
        write_table(links, scratch / "links.parquet")
        ws.place(scratch / "links.parquet", _earlier_links(ws, run.project_id, run.id))
    ws.run(
        "repeats.add", **_versions(run), run_id=run.id, previous_run_id=before.run.id, notes=notes, warnings=warnings
    )


def is_followed(ws: Workspace, run: StoredRun) -> bool:
    """Whether the answers have been checked against this run's versions."""
    return ws.one("repeats.of_versions", **_versions(run)) is not None


def repeat_of(ws: Workspace, run: StoredRun) -> Repeat | None:
    """The repeat that brought in this run's files."""
    row = ws.one("repeats.of_uploads", **_versions(run))
    return Repeat(**row) if row else None


def changes_since(ws: Workspace, final: Final, repeat: Repeat) -> pd.DataFrame:
    before = _earlier_links(ws, final.run.project_id, repeat.run_id)
    pairs = ws.table("results.differences", **final.parameters, before=before).astype({"a_id": "str", "b_id": "str"})
    return link_changes(pairs[~pairs["is_now"]], pairs[pairs["is_now"]])


def _versions(run: StoredRun) -> dict[str, str]:
    return {"project_id": run.project_id, "a_version": run.a_version, "b_version": run.b_version}


def _earlier_links(ws: Workspace, project_id: str, run_id: str) -> Path:
    return ws.folder(project_id) / "repeats" / f"{run_id}.parquet"
