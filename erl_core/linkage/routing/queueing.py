"""The order in which clerks are asked."""

import numpy as np
import pandas as pd

from erl_core.domain.settings import Settings
from erl_core.domain.stages import Floats, Mask, Rows
from erl_core.linkage.routing.teaching import in_turns

SPACING = 25
"""Places between two cases that share their best candidate: time enough for a refit to learn from the first."""


def review_order(cases: pd.DataFrame, settings: Settings, teaching: bool = False) -> pd.DataFrame:
    """Every case in the order to ask, with the columns a_id, origin ("sample" or "queue") and routed.

    The random sample comes first, then the cases that the run sends to review, then the rest, hardest first. `routed`
    marks the first two groups. Answered cases are included: the caller skips them. For `teaching` a model that
    learns as the answers come, the kinds of case that are sent to review take turns.
    """
    sample = random_sample(cases["a_id"], settings.routing.sample, settings.seed)
    sampled = np.zeros(len(cases), dtype=bool)
    sampled[sample] = True
    review, alike = cases["review"].to_numpy(dtype=bool), _alike(cases)
    order = hardest_first(cases, settings.routing.order)
    routed, rest = (order[wanted[order]] for wanted in (review & ~sampled, ~review & ~sampled))
    parts = [_spread(part, alike) for part in (in_turns(routed, cases) if teaching else routed, rest)]
    order = np.concatenate([sample, *parts])
    origin = pd.Index(["queue", "sample"], dtype="str").take(sampled[order].astype(int))
    return pd.DataFrame({"a_id": cases["a_id"].array[order], "origin": origin, "routed": (review | sampled)[order]})


def hardest_first(cases: pd.DataFrame, by: str) -> Rows:
    ease: Floats = cases["gap"].to_numpy() if by == "gap" else -cases["risk"].to_numpy()
    return np.argsort(ease, kind="stable")


def random_sample(a_ids: pd.Series, size: int, seed: int) -> Rows:
    """Rows in random order. A hash of the id draws them, so each run asks for the same ones and a larger size adds."""
    if not size:
        return np.empty(0, dtype=np.intp)
    draws = pd.util.hash_array(a_ids.to_numpy(dtype=object), hash_key=f"{seed:016d}", categorize=False)
    return np.argsort(draws, kind="stable")[:size]


def _alike(cases: pd.DataFrame) -> Rows:
    """A number that near-identical cases share, since they have the same best candidate or are in one cluster."""
    key = cases["best_b_id"]
    if "cluster_id" in cases:
        # Two records that are each other's best candidate pose one question, whether or not they were joined.
        best = pd.Index(cases["a_id"]).get_indexer(key)
        clusters = pd.factorize(cases["cluster_id"])[0]
        return np.where(best >= 0, np.minimum(clusters, clusters[best]), clusters)
    lone: Mask = (key == "").to_numpy()
    return np.where(lone, -1 - np.arange(len(cases)), pd.factorize(key)[0])


def _spread(order: Rows, alike: Rows) -> Rows:
    """Hold each case back until it is SPACING places behind the last one like it."""
    groups = alike[order]
    turn = pd.Series(groups).groupby(groups, sort=False).cumcount() * SPACING
    place = (np.arange(len(order)) - turn).groupby(groups, sort=False).cummax() + turn
    return order[np.argsort(place.to_numpy(), kind="stable")]
