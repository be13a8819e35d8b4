"""Whether a truth file seems to cover only some of the records.

A truth is taken to list every pair, so a link of a record that it leaves out counts as false. The sign of a partial one
is that many of the surest links are of such records, while the links of the records that it names are mostly right.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.evaluation.evidence import from_truth
from erl_core.evaluation.rates import among
from erl_core.evaluation.verdicts import percent

FEWEST, SHARE = 10, 0.15
"""The least number, and the least share of the surer half of the links, that must be of records left out."""


@dataclass(frozen=True)
class PartialTruth:
    linked: int
    unnamed: int
    """The linked records, and those of them that the truth does not name."""
    flr_of_all: float
    flr_of_named: float

    def __str__(self) -> str:
        return (
            f"The truth may cover only part of the records. It does not name {self.unnamed:,} of the {self.linked:,} "
            f"linked ones, many of them sure links. If it lists every true pair, {percent(self.flr_of_all)} of the "
            f"links are false. Among the records that it names, {percent(self.flr_of_named)} are."
        )


def rows_of_truth(labels: Labels) -> pd.DataFrame:
    """The true pairs of a file that was read as labels, and an empty b_id for each record that it names without one."""
    alone = labels.a_ids[~among(labels.a_ids, labels.matches["a_id"])]
    return pd.concat([labels.matches, pd.DataFrame({"a_id": alone, "b_id": ""}, dtype="str")], ignore_index=True)


def named_by(pairs: pd.DataFrame, one_file: bool) -> pd.Index:
    """The records that a truth's rows name."""
    ids = pd.concat([pairs["a_id"], pairs["b_id"]]) if one_file else pairs["a_id"]
    return pd.Index(ids[ids != ""]).unique()


def looks_partial(cases: pd.DataFrame, truth: Labels, named: pd.Index) -> PartialTruth | None:
    """`cases` has a_id, b_id or cluster_id, and perhaps probability."""
    errors = from_truth(cases, truth).errors.query("links > 0")
    linked = cases.iloc[errors.index]
    unnamed = ~among(linked["a_id"], named)
    if unnamed.sum() < FEWEST or unnamed.all():
        return None
    sureness = linked["probability"].to_numpy() if "probability" in linked else np.ones(len(linked))
    left_out = unnamed[sureness >= np.median(sureness)].mean()
    of_all, of_named = (part["false"].sum() / part["links"].sum() for part in (errors, errors[~unnamed]))
    if left_out < max(SHARE, 2 * of_named):
        return None
    return PartialTruth(len(linked), int(unnamed.sum()), of_all, of_named)
