"""Connected groups of records."""

import numpy as np
import pandas as pd
from pyspark import RDD

from erl_core.domain.stages import Pairs
from erl_core.engines.spark.parts import dealt, each, joined, stored
from erl_core.entities.components import components


def lowest_rows(edges: RDD, count: int) -> RDD:
    """For each row `a` that an edge joins to a lower one, the lowest row `b` of its group, in part `a` % `count`.

    In each round a part takes the edges at its rows, and joins each group that it sees directly to its lowest row. That
    at least halves a chain, and when nothing moves every group is a star.
    """
    while True:
        both_ends = edges.map(lambda e: joined(e.assign(end=e["a"]), e.assign(end=e["b"])))
        contracted = stored(each(_contracted, dealt(both_ends, count, lambda table: table["end"] % count)))
        edges = contracted.map(lambda found: found[0])
        if not contracted.map(lambda found: found[1]).sum():
            return dealt(edges, count, lambda table: table["a"] % count)


def _contracted(edges: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    rows, ends = np.unique(edges[["a", "b"]].to_numpy().T, return_inverse=True)
    group = components(len(rows), Pairs(*ends))
    first = np.unique(group, return_index=True)[1][group]
    stars = pd.DataFrame({"a": rows, "b": rows[first]})
    return stars[stars["a"] != stars["b"]], bool((first[ends[0]] != ends.min(axis=0)).any())
