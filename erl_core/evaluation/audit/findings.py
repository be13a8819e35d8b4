"""What an audit's answers say about a result: for each audited record, how many links are false and how many missed.

Answers list the records that the clerk saw and chose, and know nothing of any run. That is what lets one audit
judge the automatic result, the final one and later runs alike.
"""

import numpy as np
import pandas as pd

from erl_core.domain.stages import Rows

ERRORS = ["false", "missed", "false_at_most", "missed_at_most"]


def links_of(cases: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    """The links of the cases at these rows, as a_id and b_id. With one file, every other member of the cluster."""
    chosen = cases.iloc[rows]
    if "cluster_id" not in cases:
        return chosen.loc[chosen["b_id"] != "", ["a_id", "b_id"]]
    members = cases[["a_id", "cluster_id"]].rename(columns={"a_id": "b_id"})
    pairs = chosen[["a_id", "cluster_id"]].merge(members, on="cluster_id")
    return pairs.loc[pairs["a_id"] != pairs["b_id"], ["a_id", "b_id"]]


def judge(cases: pd.DataFrame, looks: pd.DataFrame, links: pd.DataFrame, *, one_file: bool = False) -> pd.DataFrame:
    """The findings: the cases that count so far, with links, false, missed, false_at_most and missed_at_most.

    cases: a_id, stratum, position and state, which is "answered", "unsure" or "waiting".
    looks: a_id, b_id and match, for every record that the clerk saw.
    links: a_id and b_id; with one file, a row for each other member of the record's cluster.

    An answer can leave a record in doubt: the clerk was unsure, or never saw the record that it is now linked to.
    So can a case that was passed over, since clerks pass over the hard ones. Doubt widens the bounds; it is never
    dropped. Cases after their stratum's last answer are simply not in the sample yet.
    """
    reached = cases["position"].where(cases["state"] != "waiting").groupby(cases["stratum"]).transform("max")
    cases = cases[cases["position"] <= reached]
    seen = links.merge(looks, on=["a_id", "b_id"], how="left")
    rows = pd.Index(cases["a_id"])

    def count(pairs: pd.DataFrame) -> pd.Series:
        found = rows.get_indexer(pairs["a_id"])
        return pd.Series(np.bincount(found[found >= 0], minlength=len(rows)), index=cases.index)

    made, chosen = count(links), count(looks[looks["match"]])
    correct, unseen = count(seen[seen["match"].eq(True)]), count(seen[seen["match"].isna()])
    # With two files, any one partner is enough, and an unseen link may be that one.
    missed = chosen - correct if one_file else chosen.clip(upper=1) - correct
    sure = cases["state"] == "answered"
    return cases.assign(
        links=made,
        unseen=unseen.where(sure, 0),
        false=(made - correct - unseen).where(sure, 0),
        false_at_most=(made - correct).where(sure, made),
        missed=missed.where(sure & (one_file | (unseen == 0)), 0),
        missed_at_most=missed.where(sure, made.clip(lower=1)),
    )
