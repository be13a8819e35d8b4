"""How the ids of entities changed from one result to the next."""

import pandas as pd


def id_changes(before: pd.Series, after: pd.Series) -> pd.DataFrame:
    """Columns change, before, after and records. Both series map records to the ids of their entities.

    An id that is no more was "joined" to the entity that took most of its records, or is "gone" with them. Any other
    records that left an entity were "split" from it.
    """
    both = pd.DataFrame({"before": before, "after": after.reindex(before.index)})
    moved = both[both["before"] != both["after"]].dropna().groupby(["before", "after"]).size().rename("records")
    table = moved.reset_index().sort_values("records", ascending=False, kind="stable")
    in_use = pd.Index(after.unique())
    ended = (in_use.get_indexer(table["before"]) < 0) & ~table["before"].duplicated()
    table["change"] = ended.map({True: "joined", False: "split"})
    left = both.loc[both["after"].isna(), "before"]
    left = left[(in_use.get_indexer(left) < 0) & ~left.isin(table["before"])].value_counts(sort=False)
    gone = pd.DataFrame({"change": "gone", "before": left.index, "after": "", "records": left.array})
    return pd.concat([gone, table], ignore_index=True).astype({"change": "str", "before": "str", "after": "str"})
