"""Error rates of links, given the truth.

Only the A records in `truth.complete` are counted, so `truth.only(ids)` gives the rates of a test half.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.labels import Labels
from erl_core.domain.stages import Floats, Mask, Rows


@dataclass(frozen=True)
class LinkRates:
    """Record-level rates count each A record's first link; pair-level rates count every link and every true pair.

    A rate with nothing to count, such as the FLR of no links, is 0.
    """

    records: int
    links: int
    correct: int
    matchable: int
    """A records that have a true partner."""
    flr: float
    mmr: float
    f1: float
    fnr: float
    fdr: float
    fpr: float | None
    """None when the size of B is not known."""


def link_rates(links: pd.DataFrame, truth: Labels, b_size: int | None = None) -> LinkRates:
    """Score a table of a_id and b_id. A record that is absent, or whose b_id is empty, is unlinked.

    Of several rows for one record, the first link is the one of least `rank`, or else the first in the table.
    With 10 links, 9 of them correct, and 12 matchable records: FLR = 1 - 9/10 and MMR = 1 - 9/12.
    """
    made = links[(links["b_id"] != "").to_numpy() & among(links["a_id"], truth.complete)]
    if "rank" in made:
        made = made.sort_values("rank", kind="stable")
    made = made.drop_duplicates(["a_id", "b_id"])
    true = truth.matches[among(truth.matches["a_id"], truth.complete)].drop_duplicates()
    right, first = is_true(made, truth), ~made["a_id"].duplicated().to_numpy()
    declared, correct, matchable = int(first.sum()), int((right & first).sum()), int(true["a_id"].nunique())
    false_pairs = int((~right).sum())
    flr, mmr = share(declared - correct, declared), share(matchable - correct, matchable)
    return LinkRates(
        records=len(truth.complete),
        links=declared,
        correct=correct,
        matchable=matchable,
        flr=flr,
        mmr=mmr,
        f1=harmonic_mean(1 - flr, 1 - mmr),
        fnr=share(len(true) - int(right.sum()), len(true)),
        fdr=share(false_pairs, len(made)),
        fpr=None if b_size is None else share(false_pairs, len(truth.complete) * b_size - len(true)),
    )


def grade(cases: pd.DataFrame, truth: Labels) -> pd.DataFrame:
    """The cases (one row for each A record) with the flags linked, known, correct and matchable."""
    known = among(cases["a_id"], truth.complete)
    return cases.assign(
        linked=cases["b_id"] != "",
        known=known,
        correct=is_true(cases, truth) & known,
        matchable=among(cases["a_id"], truth.matches["a_id"]) & known,
    )


def rates_by(graded: pd.DataFrame, column: str) -> pd.DataFrame:
    """For each value of a column of graded cases: records, links, correct, matchable, flr and mmr."""
    counts = graded[graded["known"]].groupby(column)[["known", "linked", "correct", "matchable"]].sum()
    return with_rates(counts.rename(columns={"known": "records", "linked": "links"}).reset_index())


def with_rates(counts: pd.DataFrame) -> pd.DataFrame:
    """Add flr and mmr to counts of links, correct and matchable. In a table, a rate with nothing to count is NaN."""
    return counts.assign(flr=1 - counts["correct"] / counts["links"], mmr=1 - counts["correct"] / counts["matchable"])


def gap_quartile(gaps: pd.Series | Floats) -> Rows:
    """1 for the quarter of smallest gaps, up to 4. Ties go by position, so that the quarters stay equal in size."""
    quartile = np.empty(len(gaps), dtype=np.int8)
    for number, rows in enumerate(np.array_split(np.argsort(np.asarray(gaps), kind="stable"), 4), start=1):
        quartile[rows] = number
    return quartile


def quartiles(cases: pd.DataFrame, truth: Labels | None = None) -> pd.DataFrame:
    """For each gap quartile: cases, gap_from and gap_to; with truth, also the columns of `rates_by`."""
    cases = cases.assign(quartile=gap_quartile(cases["gap"]))
    table = cases.groupby("quartile")["gap"].agg(cases="size", gap_from="min", gap_to="max").reset_index()
    return table if truth is None else table.merge(rates_by(grade(cases, truth), "quartile"), how="left")


def floor_mmr(candidates: pd.DataFrame, truth: Labels) -> pd.DataFrame:
    """For k from 1 to the deepest block_rank, the share of matchable records with no partner among their k nearest."""
    true = truth.matches[among(truth.matches["a_id"], truth.complete)]
    found = candidates[is_true(candidates, truth) & among(candidates["a_id"], truth.complete)].query("block_rank > 0")
    return floor_table(
        found.groupby("a_id")["block_rank"].min().value_counts(),
        true["a_id"].nunique(),
        int(candidates["block_rank"].max()) if len(candidates) else 1,
    )


def floor_table(first_found: pd.Series, matchable: int, deepest: int) -> pd.DataFrame:
    """Columns k and floor_mmr, from the number of records whose nearest true partner has each block rank."""
    k = np.arange(1, deepest + 1)
    lost = matchable - first_found.reindex(k, fill_value=0).to_numpy().cumsum()
    return pd.DataFrame({"k": k, "floor_mmr": lost / max(matchable, 1)})


def is_true(pairs: pd.DataFrame, truth: Labels) -> Mask:
    """Whether each row's a_id and b_id are a true pair."""
    return among_pairs(pairs, truth.matches)


def among_pairs(pairs: pd.DataFrame, pool: pd.DataFrame) -> Mask:
    if 0 < len(pairs) < len(pool) // 4:  # Hashing the pool is most of the cost.
        pool = pool[among(pool["a_id"], pairs["a_id"])]
    return among(_keys(pairs), _keys(pool))


def among(values: pd.Series | pd.Index, pool: pd.Series | pd.Index) -> Mask:
    """`isin` for ids. pandas walks a pool of Arrow strings in Python, which takes seconds for a million."""
    sought, known = (pa.chunked_array(pa.array(ids, pa.large_string())) for ids in (values, pool))
    if sought.equals(known):
        return np.ones(len(values), dtype=bool)
    return np.asarray(pc.is_in(sought, known), dtype=bool)


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def harmonic_mean(x: float, y: float) -> float:
    return share(2 * x * y, x + y)


def _keys(pairs: pd.DataFrame) -> pd.Series:
    return pairs["a_id"].astype("str") + "\x1f" + pairs["b_id"].astype("str")
