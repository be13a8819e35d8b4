"""The cases whose answers teach most."""

import numpy as np
import pandas as pd
from scipy.special import logit

from erl_core.domain.stages import Floats, Rows

CHECK_SIZE = 20
REACH = 1.0
"""In log odds, how far from the cut a case is half as likely to be asked as one on it."""
SURE = 1e-7


def across_scores(candidates: pd.DataFrame, threshold: float, one_file: bool, size: int = CHECK_SIZE) -> pd.Index:
    """The A ids for a quick check: on both sides of the cut, thickest near it, and in an order that hides the score.

    A case stands where its best candidate does. In one file, where any pair may join two clusters, it stands where its
    most doubtful candidate does.
    """
    score = logit(candidates["probability"].to_numpy(float).clip(SURE, 1 - SURE)) - logit(
        np.clip(threshold, 0.01, 0.99)
    )
    table = candidates[["a_id", "b_id"]].astype("str").assign(score=score, first=np.abs(score) if one_file else -score)
    table = table.sort_values(["first", "a_id"]).drop_duplicates("a_id").drop_duplicates("b_id")
    if one_file:
        table = table[(table["a_id"] < table["b_id"]) | ~table["b_id"].isin(table["a_id"])]
    table = table.sort_values(["score", "a_id"])
    score = table["score"].to_numpy()
    weight = 1 / (1 + (score / REACH) ** 2)
    for side in (score < 0, score >= 0):
        # Neither side goes without, however few its cases or far its scores.
        weight[side] /= np.sqrt(weight[side].sum())
    ids = table["a_id"].to_numpy(object)[_systematic(weight, size)]
    return pd.Index(ids[np.argsort(pd.util.hash_array(ids))], dtype="str")


def in_turns(order: Rows, cases: pd.DataFrame) -> Rows:
    """The kinds of hard case take turns, each with its hardest first. Twenty of a kind teach little more than five."""
    probability, gap, risk = (cases[name].to_numpy()[order] for name in ("probability", "gap", "risk"))
    linked, contested = (cases["b_id"] != "").to_numpy()[order], gap < probability / 2
    kinds = pd.Series(linked + 2 * contested + 4 * (risk < 0.25))
    return order[np.argsort(kinds.groupby(kinds).cumcount().to_numpy(), kind="stable")]


def _systematic(weight: Floats, size: int) -> Rows:
    """So many different places, evenly spaced along the running sum of the weights."""
    if len(weight) <= size:
        return np.arange(len(weight))
    total, turn = np.cumsum(weight), np.arange(size)
    places = np.searchsorted(total, (turn + 0.5) / size * total[-1])
    return np.minimum(np.maximum.accumulate(places - turn), len(weight) - size) + turn
