"""Accuracy of the clusters of one file, given the truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.stages import Pairs, Rows
from erl_core.entities.components import components
from erl_core.evaluation.rates import among, harmonic_mean, share


@dataclass(frozen=True)
class ClusterRates:
    """Precision and recall over pairs, and B-cubed, which gives every record the same weight."""

    records: int
    precision: float
    recall: float
    f1: float
    bcubed_precision: float
    bcubed_recall: float
    bcubed_f1: float


def cluster_rates(clusters: pd.DataFrame, truth: Labels) -> ClusterRates:
    """Score a table of id and cluster_id over the records in `truth.complete`. One that is absent stands alone.

    True clusters are the connected components of the true pairs. If {1, 2, 3} is found where the truth is
    {1, 2} and {3}, then one of three pairs is right, and B-cubed precision is (2/3 + 2/3 + 1/3) / 3.
    """
    counts = partner_counts(clusters, truth)
    counts = counts[among(counts["id"], truth.complete)]
    predicted, true, correct = (counts[column] for column in ("predicted", "true", "correct"))
    precision = 1 - share(int((predicted - correct).sum()), int(predicted.sum()))
    recall = 1 - share(int((true - correct).sum()), int(true.sum()))
    b_precision = 1 - share(float(((predicted - correct) / (predicted + 1)).sum()), len(counts))
    b_recall = 1 - share(float(((true - correct) / (true + 1)).sum()), len(counts))
    f1, b_f1 = harmonic_mean(precision, recall), harmonic_mean(b_precision, b_recall)
    return ClusterRates(len(counts), precision, recall, f1, b_precision, b_recall, b_f1)


def partner_counts(clusters: pd.DataFrame, truth: Labels) -> pd.DataFrame:
    """For each id, its numbers of predicted, true and correct partners. The rows of `clusters` come first."""
    true = true_clusters(truth, clusters["id"])
    found = np.full(len(true), -1)
    found[: len(clusters)] = pd.factorize(clusters["cluster_id"].mask(clusters["cluster_id"] == ""))[0]
    found = np.where(found < 0, len(true) + np.arange(len(true)), found)
    actual = true["cluster_id"].to_numpy(np.int64)
    return true[["id"]].assign(
        predicted=_others(found), true=_others(actual), correct=_others(found.astype(np.int64) << 32 | actual)
    )


def true_clusters(truth: Labels, ids: pd.Series) -> pd.DataFrame:
    """Columns id and cluster_id, for these distinct ids in their order and then for any other that the truth names."""
    pairs = truth.matches
    codes, every = pd.factorize(pd.concat([ids, pairs["a_id"], pairs["b_id"], truth.complete.to_series()]))
    ends = codes[len(ids) : len(ids) + 2 * len(pairs)].reshape(2, -1)
    return pd.DataFrame({"id": every, "cluster_id": components(len(every), Pairs(*ends))})


def _others(groups: Rows) -> Rows:
    """How many others share each element's group."""
    codes = pd.factorize(groups)[0]
    return np.bincount(codes)[codes] - 1
