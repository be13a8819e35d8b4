"""How the sources overlap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Overlap:
    sources: pd.DataFrame
    """By source: its records, the entities that they make, and those of them that no other source has."""
    shared: pd.DataFrame
    """Source by source, the entities that both have."""
    patterns: pd.Series
    """The entities that are in just these sources, the most frequent first."""


def overlap_of(source: pd.Series, entity: pd.Series) -> Overlap:
    """Both run beside the records."""
    (own, names), (row, entities) = pd.factorize(source.array), pd.factorize(entity.array)
    bits = 1 << np.arange(len(names))
    pattern = np.zeros(len(entities), dtype=np.int64)
    np.bitwise_or.at(pattern, row, bits[own])
    patterns, counts = np.unique(pattern, return_counts=True)
    holds = (patterns[:, None] & bits) > 0
    shared = holds.T @ (holds * counts[:, None])
    only = (counts * (holds.sum(axis=1) == 1)) @ holds
    return Overlap(
        pd.DataFrame({"records": np.bincount(own), "entities": shared.diagonal(), "only": only}, list(names)),
        pd.DataFrame(shared, list(names), list(names)),
        pd.Series(counts, [" + ".join(names[held]) for held in holds]).sort_values(ascending=False),
    )
