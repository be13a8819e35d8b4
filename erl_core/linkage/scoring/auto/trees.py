"""Boosted extra trees that start from given log odds, kept as plain arrays."""

import numpy as np
from scipy.special import expit

from erl_core.domain.stages import Floats, Rows, State

STAGES, TREES, DEPTH = 4, 12, 8
RIDGE = 2.0
"""Shrinks each leaf, so that a leaf of a few pairs changes little."""


def fit(features: Floats, target: Floats, log_odds: Floats, seed: int) -> list[State]:
    """scikit-learn chooses the splits. Each leaf then takes one Newton step on the logistic loss."""
    from sklearn.ensemble import ExtraTreesRegressor

    features, trees = features.astype(np.float32), []
    for stage in range(STAGES):
        p = expit(log_odds)
        slope, curve = target - p, p * (1 - p) + 0.005
        random_state = (seed + stage) % 2**32
        forest = ExtraTreesRegressor(
            TREES, max_depth=DEPTH, min_samples_leaf=3, max_features=0.3, random_state=random_state
        ).fit(features, slope / curve, sample_weight=curve)
        for estimator in forest.estimators_:
            grown = estimator.tree_
            here, is_leaf = np.arange(grown.node_count), grown.children_left < 0
            children = np.where(is_leaf, here, [grown.children_left, grown.children_right])
            tree = {"feature": np.maximum(grown.feature, 0), "cut": grown.threshold.copy(), "children": children}
            leaves = _leaves(tree, features)
            step = np.bincount(leaves, slope, len(here)) / (np.bincount(leaves, curve, len(here)) + RIDGE) / TREES
            trees.append(tree | {"step": step})
            log_odds = log_odds + step[leaves]
    return trees


def change(trees: list[State], features: Floats) -> Floats:
    features = features.astype(np.float32)
    return sum((tree["step"][_leaves(tree, features)] for tree in trees), np.zeros(len(features)))


def _leaves(tree: State, features: Floats) -> Rows:
    rows, node = np.arange(len(features)), np.zeros(len(features), np.intp)
    for _ in range(DEPTH):
        node = tree["children"][(features[rows, tree["feature"][node]] > tree["cut"][node]).astype(np.intp), node]
    return node
