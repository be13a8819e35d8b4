"""Whether what was learned about one pair of file versions still describes another."""

from functools import lru_cache
from pathlib import Path
from typing import Protocol

import pyarrow.parquet as pq

from erl_core.store.versions import get_version
from erl_core.store.workspace import Workspace


class OnFiles(Protocol):
    """A project, a run, a truth or an audit."""

    @property
    def a_version(self) -> str | None: ...

    @property
    def b_version(self) -> str | None: ...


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


@lru_cache(maxsize=256)
def _same_ids(first: Path, second: Path) -> bool:
    return bool(pq.read_table(first, columns=["id"]).equals(pq.read_table(second, columns=["id"])))
