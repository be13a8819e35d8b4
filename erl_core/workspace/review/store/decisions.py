"""What a run decided by itself. Its clusters are kept in memory, since every card asks for some."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from erl_core.domain.stages import Rows
from erl_core.workspace.core.store.frames import PAIR, frame
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Workspace


def run_holders(ws: Workspace, run: StoredRun, b_ids: Iterable[str]) -> pd.DataFrame:
    """The run's own links to these B records."""
    return frame(ws, PAIR, "queue.run_holders", cases=run.cases, b_ids=list(b_ids) or [None])


def clusters_around(run: StoredRun, ids: Iterable[str]) -> dict[str, int]:
    """These records and all that the run clusters with them, each with a number for its cluster."""
    records, cluster = _clusters(run.cases)
    rows = records.get_indexer(list(ids))
    rows = np.flatnonzero(np.isin(cluster, cluster[rows[rows >= 0]]))
    return dict(zip(records[rows], cluster[rows].tolist(), strict=True))


@lru_cache(maxsize=2)
def _clusters(cases: Path) -> tuple[pd.Index, Rows]:
    table = pd.read_parquet(cases, columns=["a_id", "cluster_id"])
    return pd.Index(table["a_id"]), pd.factorize(table["cluster_id"])[0]
