"""What the labels say about candidate pairs."""

import numpy as np

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Floats, Pairs


def known_matches(inputs: Inputs, pairs: Pairs, labels: Labels) -> Floats:
    """1 for a match, 0 for a non-match, and NaN for a pair that is not known."""
    listed = Pairs(inputs.a.ids.get_indexer(labels.pairs["a_id"]), inputs.b.ids.get_indexer(labels.pairs["b_id"]))
    present, match = (listed.a >= 0) & (listed.b >= 0), labels.pairs["match"].to_numpy()
    complete = inputs.a.ids.get_indexer(labels.complete)
    result = np.full(len(pairs), np.nan)
    views = [pairs, Pairs(pairs.b, pairs.a)] if inputs.one_file else [pairs]
    for view in views:
        result[np.isin(view.a, complete) | np.isin(view.keys, listed[present & ~match].keys)] = 0
    for view in views:
        result[np.isin(view.keys, listed[present & match].keys)] = 1
    return result
