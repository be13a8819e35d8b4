"""What the labels say about candidate pairs."""

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Floats, Pairs, Rows


def known_matches(inputs: Inputs, pairs: Pairs, labels: Labels) -> Floats:
    """1 for a match, 0 for a non-match, and NaN for a pair that is not known."""
    listed = Pairs(_rows(inputs.a.ids, labels.pairs["a_id"]), _rows(inputs.b.ids, labels.pairs["b_id"]))
    present, match = (listed.a >= 0) & (listed.b >= 0), labels.pairs["match"].to_numpy()
    complete = _rows(inputs.a.ids, labels.complete)
    result = np.full(len(pairs), np.nan)
    views = [pairs, Pairs(pairs.b, pairs.a)] if inputs.one_file else [pairs]
    for view in views:
        result[np.isin(view.a, complete) | np.isin(view.keys, listed[present & ~match].keys)] = 0
    for view in views:
        result[np.isin(view.keys, listed[present & match].keys)] = 1
    return result


def _rows(ids: pd.Index, sought: pd.Index | pd.Series) -> Rows:
    """Like `get_indexer`, but hashes only the few ids that are sought."""
    found = np.flatnonzero(ids.isin(sought)) if len(sought) < len(ids) / 100 else np.arange(len(ids))
    return np.append(found, -1)[ids[found].get_indexer(sought)]
