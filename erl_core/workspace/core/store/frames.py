"""Query results with a declared schema, which even an empty one has."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from erl_core.workspace.core.store.workspace import Workspace

Schema = dict[str, str]
"""The columns that a frame is sure to have, each with its type."""


def columns(**names_by_type: str) -> Schema:
    """Such as `columns(str="a_id b_id", bool="match")`."""
    types = {"time": "datetime64[us, UTC]"}
    return {name: types.get(kind, kind) for kind, names in names_by_type.items() for name in names.split()}


PAIR = columns(str="a_id b_id")
JUDGED_PAIR = PAIR | columns(bool="match")
SCORED_PAIR = PAIR | columns(float="probability")


def frame(ws: Workspace, schema: Schema, query: str, /, **parameters: Any) -> pd.DataFrame:
    """Columns that depend on the file, or on the release that wrote a run, come as they are."""
    return ws.table(query, **parameters).astype(schema)


def id_table(ids: Iterable[str], name: str = "id") -> pd.DataFrame:
    return pd.DataFrame({name: pd.Index(ids, dtype="str")})
