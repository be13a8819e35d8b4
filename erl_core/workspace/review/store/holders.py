"""The links that a run made by itself to some B records."""

from collections.abc import Iterable

import pandas as pd

from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Workspace


def run_holders(ws: Workspace, run: StoredRun, b_ids: Iterable[str]) -> pd.DataFrame:
    """The run's own links to these B records: a_id and b_id."""
    return ws.table("holders.run_holders", cases=run.cases, b_ids=list(b_ids) or [None]).astype("str")
