"""One rule by which every tool's scored pairs become links or clusters, and an F1."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from corpora.tasks import Task
from erl_core.evaluation.clusters import cluster_rates
from erl_core.evaluation.rates import link_rates

CUTS = expit(np.log(2) * np.arange(-12, 31))
"""The probabilities of whole match weights, among which hindsight chooses."""


def f1_at(pairs: pd.DataFrame, task: Task, cut: float) -> float:
    """Of two files, each A record keeps its best partner. In one file pairs are chained, and F1 is pairwise."""
    kept = pairs[pairs["score"] >= cut]
    if task.b is None:
        found = replace(task, matches=kept[["a_id", "b_id"]]).entity.reset_index()
        return cluster_rates(found, task.truth).f1
    best = kept.sort_values(["score", "b_id"], ascending=[False, True]).drop_duplicates("a_id")
    return link_rates(best, task.truth).f1


def best_f1(pairs: pd.DataFrame, task: Task) -> float:
    return max(f1_at(pairs, task, cut) for cut in CUTS)
