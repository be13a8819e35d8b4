"""Cluster ids that stay the same from one run to the next."""

import pandas as pd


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
    return clusters.map(inherited).fillna(clusters).astype("str")
