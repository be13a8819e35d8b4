"""Audits: the random order of each, and the sample taken from it so far."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from erl_core.workspace.core.store.frames import columns, frame
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.sameness import same_records
from erl_core.workspace.core.store.workspace import Row, Workspace, new_id
from erl_core.workspace.review.store.audit_cases import audit_answers

_SAMPLED = columns(str="a_id", int="row stratum position", float="inclusion")


@dataclass(frozen=True)
class Audit:
    id: str
    project_id: str
    number: int
    run_id: str
    a_version: str
    b_version: str
    seed: int
    created_by: str
    created_at: datetime
    released_by: str | None
    released_at: datetime | None
    splits: int
    size: int
    order: Path

    def load_order(self) -> pd.DataFrame:
        """The row, stratum, need and position of every A record."""
        return pd.read_parquet(self.order)


def add_audit(ws: Workspace, run: StoredRun, order: Path, seed: int, user: str) -> Audit:
    audit_id = new_id()
    ws.place(order, _order(ws, run.project_id, audit_id, 0))
    ws.run("audits.add", **run.on_files, id=audit_id, run_id=run.id, seed=seed, user=user)
    return _audit(ws, ws.rows("audits.latest", project_id=run.project_id)[0])


def split_strata(ws: Workspace, audit: Audit, order: Path) -> None:
    ws.place(order, _order(ws, audit.project_id, audit.id, audit.splits + 1))
    ws.run("audits.split", id=audit.id)


def set_sample(ws: Workspace, audit: Audit, cases: pd.DataFrame) -> None:
    """All its cases so far: a_id, row, stratum, position and inclusion."""
    ws.run("audits.set_sample", id=audit.id, project_id=audit.project_id, cases=cases)


def remove_audit(ws: Workspace, audit: Audit) -> None:
    """As if it had never been drawn."""
    ws.run("audits.remove", id=audit.id)


def answered_before(ws: Workspace, audit: Audit, moment: datetime) -> int:
    return ws.value("audits.answered_before", id=audit.id, moment=moment)


def mark_released(ws: Workspace, audit: Audit, user: str) -> None:
    ws.run("audits.release", id=audit.id, user=user)


def latest_audit(ws: Workspace, project_id: str) -> Audit | None:
    row = ws.one("audits.latest", project_id=project_id)
    return _audit(ws, row) if row else None


def open_audit(ws: Workspace, project_id: str) -> Audit | None:
    """The audit that measures the run in force: not released, and of the same records."""
    audit = latest_audit(ws, project_id)
    if audit is None or audit.released_at:
        return None
    return audit if same_records(ws, project_id, audit, run_in_force(ws, project_id)) else None


def answers_of(ws: Workspace, audit: Audit) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cases and the looks that `evaluation.audit.findings.judge` takes. A case is `pending` while it is queued."""
    sample = frame(ws, _SAMPLED, "audits.sample", id=audit.id)
    states, looks = audit_answers(ws, audit.project_id, audit.id)
    return sample.merge(states), looks


def _audit(ws: Workspace, row: Row) -> Audit:
    return Audit(**row, order=_order(ws, row["project_id"], row["id"], row["splits"]))


def _order(ws: Workspace, project_id: str, audit_id: str, splits: int) -> Path:
    return ws.folder(project_id) / "audits" / (f"{audit_id}-{splits}.parquet" if splits else f"{audit_id}.parquet")
