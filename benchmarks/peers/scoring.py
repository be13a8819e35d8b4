"""One rule by which every tool's scored pairs become links or clusters, and their rates."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from corpora.tasks import Task
from erl_core.evaluation.clusters import cluster_rates
from erl_core.evaluation.rates import link_rates

CUTS = expit(np.log(2) * np.arange(-12, 31))
"""The probabilities of whole match weights, among which hindsight chooses."""


def rates_at(pairs: pd.DataFrame, task: Task, cut: float) -> dict[str, float]:
    """Of two files, each A record keeps its best partner. In one file pairs are chained, and rates are pairwise."""
    kept = pairs[pairs["score"] >= cut]
    if task.b is None:
        found = replace(task, matches=kept[["a_id", "b_id"]]).entity.reset_index()
        clusters = cluster_rates(found, task.truth)
        return {"f1": clusters.f1, "flr": 1 - clusters.precision}
    best = kept.sort_values(["score", "b_id"], ascending=[False, True]).drop_duplicates("a_id")
    links = link_rates(best, task.truth)
    return {"f1": links.f1, "flr": links.flr}


def best_f1(pairs: pd.DataFrame, task: Task) -> float:
    return max(rates_at(pairs, task, cut)["f1"] for cut in CUTS)
