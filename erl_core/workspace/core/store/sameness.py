"""Whether what was learned about one pair of file versions still describes another."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import pyarrow.parquet as pq

from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.versions import OnFiles, Version, get_version
from erl_core.workspace.core.store.workspace import Workspace


def same_records(ws: Workspace, project_id: str, one: OnFiles, other: OnFiles) -> bool:
    """True when both name the same uploads, read into the same ids. Cleaning a column changes nobody's identity."""
    for ids in {(one.a_version, other.a_version), (one.b_version, other.b_version)}:
        if ids[0] != ids[1]:
            first, second = (get_version(ws, project_id, version_id) for version_id in ids)
            if first.sha256 != second.sha256 or first.source.read.sheet != second.source.read.sheet:
                return False
            if not _same_ids(first.records, second.records):
                return False
    return True


def same_reading(old: Version, new: Version) -> bool:
    """Whether both hold the same rows under the same ids, however they were cleaned or filtered."""
    rows = [
        (one.sha256, one.layout.read.sheet, one.layout.read.header_row, one.layout.id_columns) for one in (old, new)
    ]
    return rows[0] == rows[1]


def ids_follow(old: Version, new: Version) -> bool:
    """Whether an id means the same record in both. A row number does so only within one upload."""
    same_ids = () != old.layout.id_columns == new.layout.id_columns and old.numbering == new.numbering
    return same_ids or same_reading(old, new)


def foreign_versions(ws: Workspace, run: StoredRun, version_ids: Iterable[str]) -> set[str]:
    """Those in which an id means another record than it does in the run."""
    others = set(version_ids) - {run.a_version, run.b_version}
    return {one for one in others if not _follows(ws, run.project_id, one, run.a_version, run.b_version)}


@lru_cache(maxsize=1024)
def _follows(ws: Workspace, project_id: str, version_id: str, a_version: str, b_version: str) -> bool:
    old = get_version(ws, project_id, version_id)
    return ids_follow(old, get_version(ws, project_id, a_version if old.side == "a" else b_version))


@lru_cache(maxsize=256)
def _same_ids(first: Path, second: Path) -> bool:
    return bool(pq.read_table(first, columns=["id"]).equals(pq.read_table(second, columns=["id"])))
