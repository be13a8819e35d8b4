"""The difference between two results."""

import pandas as pd

CHANGE_COLUMNS = ["change", "a_id", "b_id", "previous_b_id"]


def link_changes(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """The links that are new, changed or withdrawn. Both tables have a_id and b_id, which is blank without a link.

    A record that lost one partner and gained one is changed. Otherwise each partner gained or lost has its own row.
    """
    old, new = (links.loc[links["b_id"] != "", ["a_id", "b_id"]] for links in (before, after))
    pairs = new.merge(old, how="outer", indicator="side")
    gained, lost = (pairs.loc[pairs["side"] == side, ["a_id", "b_id"]] for side in ("left_only", "right_only"))
    lost = lost.rename(columns={"b_id": "previous_b_id"})
    swapped = gained.drop_duplicates("a_id", keep=False).merge(lost.drop_duplicates("a_id", keep=False))
    parts = [
        gained[~gained["a_id"].isin(swapped["a_id"])].assign(change="new"),
        swapped.assign(change="changed"),
        lost[~lost["a_id"].isin(swapped["a_id"])].assign(change="withdrawn"),
    ]
    return pd.concat(parts, ignore_index=True)[CHANGE_COLUMNS].fillna("").astype("str")
