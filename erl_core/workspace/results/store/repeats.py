"""Repeats: the first run on new versions of a project's files, and how its links differ from those before."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from erl_core.entities.changes import link_changes
from erl_core.intake.formats.writing import write_table
from erl_core.workspace.core.store.frames import PAIR, columns, frame, id_table
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.store.final import Final
from erl_core.workspace.results.store.results import final_pairs

_DIFFERENCE, _STATUS = PAIR | columns(bool="is_now"), columns(str="a_id status decided_by")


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
        ws.place(_write_links(ws, before, scratch), _earlier_links(ws, run.project_id, run.id))
    ws.run("repeats.add", **run.on_files, run_id=run.id, previous_run_id=before.run.id, notes=notes, warnings=warnings)


def is_followed(ws: Workspace, run: StoredRun) -> bool:
    """Whether this run's versions have been in force as new ones."""
    return ws.one("repeats.of_versions", **run.on_files) is not None


def repeat_of(ws: Workspace, run: StoredRun) -> Repeat | None:
    """The repeat that brought in this run's files."""
    row = ws.one("repeats.of_uploads", **run.on_files)
    return Repeat(**row) if row else None


def changes_since(ws: Workspace, final: Final, repeat: Repeat) -> pd.DataFrame:
    return _changes(ws, _earlier_links(ws, final.run.project_id, repeat.run_id), final)


def changes_between(ws: Workspace, before: Final, after: Final) -> pd.DataFrame:
    with ws.scratch() as scratch:
        return _changes(ws, _write_links(ws, before, scratch), after)


def original_values(versions: Sequence[Version], ids: pd.Series, columns: Sequence[str]) -> pd.DataFrame:
    """A row for each id, from the first of the versions that holds it."""
    tables = []
    for version in versions:
        names = {key: name for key, name in version.layout.stored(original=True).items() if name in columns}
        table = pd.read_parquet(version.records, columns=["id", *names], filters=[("id", "in", [*ids, ""])])
        tables.append(table.set_index("id").rename(columns=names))
    values = pd.concat(tables)
    return values[~values.index.duplicated()].reindex(index=ids, columns=list(dict.fromkeys(columns))).fillna("")


def _write_links(ws: Workspace, final: Final, folder: Path) -> Path:
    write_table(final_pairs(ws, final), folder / "links.parquet")
    return folder / "links.parquet"


def _changes(ws: Workspace, before: Path, final: Final) -> pd.DataFrame:
    pairs = frame(
        ws, _DIFFERENCE, "results.differences", **final.parameters, before=before, clusters=final.run.task.clusters
    )
    changes = link_changes(pairs[~pairs["is_now"]], pairs[pairs["is_now"]])
    now = frame(ws, _STATUS, "results.statuses", **final.parameters, a_ids=id_table(changes["a_id"]))
    return changes.merge(now, on="a_id", how="left").fillna({"status": "no longer in the file", "decided_by": ""})


def _earlier_links(ws: Workspace, project_id: str, run_id: str) -> Path:
    return ws.folder(project_id) / "repeats" / f"{run_id}.parquet"
