"""Labels in folds, so that a transformer's score on a labelled pair can come from a model that never saw it."""

from collections.abc import Iterator

import numpy as np

from erl_core.domain.labels import Labels
from erl_core.linkage.tuning.gate import without_partners_in

FOLDS = 2


def folds(labels: Labels, one_file: bool, seed: int) -> Iterator[tuple[Labels, Labels]]:
    """For each fold, the labels to train on and those that are held out. Each label is held out once."""
    ids = labels.a_ids.sort_values()
    ids = ids[np.random.default_rng(seed).permutation(len(ids))]
    for fold in range(FOLDS):
        held_out = labels.only(ids[fold::FOLDS])
        training = labels.only(ids.difference(held_out.a_ids))
        yield (without_partners_in(training, held_out) if one_file else training), held_out
