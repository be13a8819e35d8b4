"""Maximum entropy classification (Lee, Zhang and Kim 2022): a product of density ratios, one for each field."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.odds import expit, logit
from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Comparer, Floats, Mask, Progress, Scores, State, silent
from erl_core.linkage.blocks import ranks
from erl_core.linkage.scoring.published.training_pairs import training_pairs

BANDWIDTH = 0.05
GRID = np.linspace(-1, 1, 2001)
"""Densities are kept on this grid, so that a model holds no training pairs and scoring is an interpolation."""


@dataclass(frozen=True)
class MecScorer:
    comparer: Comparer
    settings: Settings

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        training = training_pairs(inputs, compared.pairs, labels, self.settings)
        outcomes = self.comparer.compare(inputs, training.pairs, progress).to_numpy()
        ratios = [log_density(column[training.match]) - log_density(column[~training.match]) for column in outcomes.T]
        return {"log_ratios": np.array(ratios)}

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        fields = zip(outcomes.to_numpy().T, state["log_ratios"], strict=True)
        return pd.DataFrame(np.transpose([np.interp(x, GRID, ratio) for x, ratio in fields]), columns=outcomes.columns)

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        log_ratio = self.weights(state, compared.outcomes).to_numpy().sum(axis=1)
        g = match_probability(log_ratio)
        # Linking every record to its top candidate would join a whole file into a few clusters.
        threshold = 0.5 if inputs.one_file else 0.0
        cut = threshold if self.settings.threshold is None else self.settings.threshold
        linked = (g >= cut) & (inputs.one_file | (ranks(compared.pairs.a, log_ratio) == 0))
        flr, mmr = model_rates(g, linked)
        note = (
            f"MEC's own estimates are FLR {flr:.1%} and MMR {mmr:.1%}. They count pairs, trust the model and cannot "
            "see matches lost in blocking."
        )
        figures = {"mec": {"flr": flr, "mmr": mmr, "matches": float(g.sum())}}
        return Scores(g, threshold, order=log_ratio, figures=figures, notes=(note,))


def log_density(values: Floats, grid: Floats = GRID) -> Floats:
    """The Gaussian kernel estimate. Values are first pooled at the grid's step, a fiftieth of the bandwidth."""
    from sklearn.neighbors import KernelDensity

    pooled, counts = np.unique(values.astype(float).round(3), return_counts=True)
    # With more than one leaf, the tree subtracts bounds from one another and the far tails become rounding noise.
    estimate = KernelDensity(bandwidth=BANDWIDTH, leaf_size=len(pooled), breadth_first=False)
    return estimate.fit(pooled[:, None], sample_weight=counts).score_samples(grid[:, None])


def match_probability(log_ratio: Floats) -> Floats:
    """g = n_M·r / (n_M·(r - 1) + n), where the number of matches n_M among the n pairs is the fixed point Σ g."""
    from scipy.optimize import brentq

    def surplus(prior_log_odds: float) -> float:
        return float(expit(log_ratio + prior_log_odds).mean() - expit(prior_log_odds))

    if not len(log_ratio):
        return log_ratio
    # No matches and all matches are fixed points too. The likelihood is concave, so at most one lies between them.
    high = float(logit(1 - 1e-3 / len(log_ratio)))
    root = -high if surplus(-high) <= 0 else high if surplus(high) >= 0 else brentq(surplus, -high, high)
    return expit(log_ratio + root)


def model_rates(g: Floats, linked: Mask) -> tuple[float, float]:
    """FLR and MMR as the model sees them. For g = (0.9, 0.6, 0.5) with two links: 0.5/2 and 1 - 1.5/2."""
    correct = float(g[linked].sum())
    return 1 - correct / int(linked.sum()) if linked.any() else 0.0, 1 - correct / float(g.sum()) if g.any() else 0.0
