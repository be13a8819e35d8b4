"""Cluster ids that stay the same from one run to the next."""

import numpy as np
import pandas as pd

from erl_core.domain.stages import Rows


def id_order(ids: pd.Index) -> Rows:
    """The positions of the ids from the lowest to the highest. A number at the end counts as one: r2 is below r10."""
    keys = pd.DataFrame({"stem": ids.str.rstrip("0123456789"), "length": ids.str.len(), "id": ids})
    return keys.sort_values(list(keys)).index.to_numpy()


def named(ids: pd.Index, clusters: Rows) -> pd.Index:
    """For each record, the lowest id in its cluster, which the order of the rows cannot change."""
    namesake = np.arange(len(ids))
    if len(rows := np.flatnonzero(np.bincount(clusters)[clusters] > 1)):
        rows = rows[id_order(ids[rows])]
        namesake[rows] = pd.Series(rows).groupby(clusters[rows]).transform("first")
    return ids.take(namesake)


def keep_ids(clusters: pd.Series, previous: pd.Series) -> pd.Series:
    """Rename clusters so that they keep their earlier ids. Both series map record ids to cluster ids.

    A cluster is named after one of its records. When it splits, the name stays with that record; if the record has
    left the file, with the largest part. When clusters join, the name that most of their records knew survives.
    """
    known = pd.DataFrame({"now": clusters, "before": previous.reindex(clusters.index)}).dropna()
    claims = known.groupby(["before", "now"]).size().rename("shared").reset_index()
    namesake = claims["before"].map(clusters)
    claims = claims[namesake.isna() | (namesake == claims["now"])]
    claims = claims.sort_values("shared", ascending=False, kind="stable")
    inherited = claims.drop_duplicates("before").drop_duplicates("now").set_index("now")["before"]
    return clusters.map(inherited).astype("str").fillna(clusters)
