"""A clerk's search for a record that is not on the card."""

from collections.abc import Sequence

import pandas as pd
from rapidfuzz import fuzz, process
from rapidfuzz.utils import default_process

from erl_core.workspace.core.store.versions import Version, search_records
from erl_core.workspace.core.store.workspace import Workspace

PAGE = 10
"""Search results, and earlier answers, in one list."""
RANKED = 500
"""Of all that a search finds, so many that share most with the record are compared with it closely."""


def best_matches(
    ws: Workspace, b: Version, columns: list[str], spellings: list[str], record: Sequence[str], own_id: str | None
) -> list[str]:
    """The ids of records whose columns hold every word of some spelling, those most like the record first."""
    like = " ".join(record)
    hits = pd.concat(
        search_records(ws, b, spelling, limit=RANKED, columns=columns, like=like) for spelling in spellings
    )
    texts = {b_id: " ".join(values) for b_id, *values in hits.itertuples() if b_id != own_id}
    best = process.extract(like, texts, scorer=fuzz.token_set_ratio, processor=default_process, limit=PAGE)
    return [str(b_id) for *_, b_id in best]
