"""Labels in folds, so that a transformer's score on a labelled pair can come from a model that never saw it."""

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.stages import Pairs
from erl_core.entities.components import components

FOLDS = 2


def folds(labels: Labels, one_file: bool, seed: int) -> list[tuple[Labels, Labels]]:
    """For each fold, the labels to train on and those that are held out. Each label is held out once.

    In one file the records of an entity stay together, or a model would know a held-out record by its duplicates.
    """
    ids = labels.a_ids.sort_values()
    group = np.arange(len(ids))
    if one_file:
        matches = labels.matches
        every = ids.append(pd.Index(matches["b_id"]).difference(ids))
        joined = Pairs.of(matches, every, every)
        group = pd.factorize(components(len(every), joined)[: len(ids)])[0]
    fold = np.random.default_rng(seed).permutation(group.max(initial=-1) + 1)[group] % FOLDS
    splits = [(labels.only(ids[fold != turn]), labels.only(ids[fold == turn])) for turn in range(FOLDS)]
    return [(_apart_from(training, held_out) if one_file else training, held_out) for training, held_out in splits]


def _apart_from(labels: Labels, others: Labels) -> Labels:
    """In one file a pair can be labelled from either end, which would tell a model the other end's answer."""
    return Labels(labels.pairs[~labels.pairs["b_id"].isin(others.a_ids)].reset_index(drop=True), labels.complete)
