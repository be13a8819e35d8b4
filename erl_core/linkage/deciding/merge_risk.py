"""Whether the clusters of one file are safe to merge, by the model's own doubts about their joins."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

UNSAFE_MERGE = "The clusters are not safe to merge"
MOST_LOST = 0.10
FEWEST = 3


@dataclass(frozen=True)
class MergeRisk:
    """Those of the parts of a file add up."""

    clusters: int
    lost: float
    """The entities that a merge is expected to do away with."""
    largest: tuple[int, str, float]
    """A cluster's rows, id and weakest join."""

    @classmethod
    def of(cls, cases: pd.DataFrame) -> Self:
        """A wrong join may have brought in several entities, though seldom one for each record."""
        clusters = cases.groupby("cluster_id").agg(rows=("a_id", "size"), join=("weakest_join", "first"))
        records = cases.drop_duplicates("fingerprint") if "fingerprint" in cases else cases
        joins = (records["cluster_id"].value_counts() - 1).clip(lower=0)
        lost = float(((1 - clusters["join"]) * np.sqrt(joins)).sum())
        largest = clusters.nlargest(1, "rows").itertuples()
        return cls(len(clusters), lost, max(((c.rows, c.Index, c.join) for c in largest), default=(0, "", 1.0)))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.clusters + other.clusters, self.lost + other.lost, max(self.largest, other.largest))

    @property
    def notes(self) -> tuple[str, ...]:
        share, (rows, name, join) = self.lost / max(self.clusters + self.lost, 1), self.largest
        if share < MOST_LOST or self.lost < FEWEST:
            return ()
        return (
            f"{UNSAFE_MERGE}: many were joined on weak evidence, and about {share:.0%} of the different things in the "
            f"file could be lost in them. The largest is “{name}”, with {rows:,} records and a weakest join of "
            f"{join:.0%}. Look at it, then review the least sure clusters or raise the threshold before you merge.",
        )
