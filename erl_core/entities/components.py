"""The groups that pairs of records make when every pair joins its two ends."""

import numpy as np
from scipy.sparse import coo_array

from erl_core.domain.stages import Pairs, Rows


def components(size: int, joined: Pairs) -> Rows:
    """For each of so many records, the number of its group."""
    if not len(joined):
        return np.arange(size, dtype=np.int32)
    from scipy.sparse.csgraph import connected_components  # It brings all of SciPy's linear algebra.

    graph = coo_array((np.ones(len(joined), dtype=bool), (joined.a, joined.b)), shape=(size, size))
    return connected_components(graph, directed=False)[1]
