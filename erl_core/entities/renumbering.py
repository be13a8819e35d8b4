"""Whether the ids in a new version of a file still name the records that they did."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from erl_core.domain.consent import MOST_CHANGE
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.entities.reopening import delta

SAMPLE, FEWEST = 2_000, 3


def is_renumbered(before: Records, after: Records, columns: Mapping[str, Kind | None]) -> bool:
    """A record seems to be another when most of its compared values differ. Edits do that to few records."""
    shared = before.ids.intersection(after.ids, sort=False)
    ids = shared[:: len(shared) // SAMPLE + 1]
    old, new = _only(before, ids), _only(after, ids)
    compared, changed = np.zeros((2, len(ids)), int)
    for name in [name for name in columns if name in old.values and name in new.values]:
        found = delta(old, new, {name: columns[name]})
        if found.moving.empty:
            filled = ((old.values[name] != "") & (new.values[name] != "")).to_numpy()
            compared += filled
            changed += filled & ids.isin(found.changed)
    others = int((2 * changed > compared).sum())
    return others >= FEWEST and others > MOST_CHANGE * len(ids)


def _only(records: Records, ids: pd.Index) -> Records:
    rows = records.ids.get_indexer(ids)
    values, original = (table.iloc[rows].reset_index(drop=True) for table in (records.values, records.original))
    return replace(records, ids=ids, values=values, original=original)
