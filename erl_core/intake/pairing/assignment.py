"""The best way to pair rows with columns, one to one. Columns of two files are paired so, and so are their records."""

import numpy as np
from scipy.sparse import csr_array

from erl_core.domain.stages import Floats, Mask, Pairs


def assigned(pairs: Pairs, gain: Floats) -> Mask:
    """The pairs, no two sharing an end, with the greatest total gain. No gain may be negative."""
    first = _is_first_choice(pairs, gain)
    if all(np.bincount(end[first]).max(initial=0) <= 1 for end in (pairs.a, pairs.b)):
        return first
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching  # It brings all of SciPy's linear algebra.

    height, width = pairs.a.max() + 1, pairs.b.max() + 1
    # Each row also has a column of its own, which stands for staying unpaired.
    own = np.arange(height)
    weights = np.concatenate([1 + 1e-9 + gain.astype(float), np.ones(height)])
    graph = csr_array((weights, (np.concatenate([pairs.a, own]), np.concatenate([pairs.b, width + own]))))
    return min_weight_full_bipartite_matching(graph, maximize=True)[1][pairs.a] == pairs.b


def _is_first_choice(pairs: Pairs, gain: Floats) -> Mask:
    best = np.zeros(pairs.a.max(initial=0) + 1, gain.dtype)
    np.maximum.at(best, pairs.a, gain)
    return gain == best[pairs.a]
