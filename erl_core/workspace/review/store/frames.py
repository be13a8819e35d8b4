"""Query results with a declared schema, which even an empty one has."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from erl_core.workspace.core.store.workspace import Workspace

Schema = Mapping[str, str]
"""The columns of a frame, in order, each with its type."""
PAIR: Schema = {"a_id": "str", "b_id": "str"}
JUDGED_PAIR: Schema = {**PAIR, "match": "bool"}
SCORED_PAIR: Schema = {**PAIR, "probability": "float64"}


def frame(ws: Workspace, schema: Schema, query: str, /, **parameters: Any) -> pd.DataFrame:
    return ws.table(query, **parameters)[list(schema)].astype(schema)
