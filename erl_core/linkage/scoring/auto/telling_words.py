"""Weights for single words that only one record of a pair has: "junior" tells records apart, and "the" does not.

Words are known by a hash, and only those that many records hold are known at all.
"""

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats
from erl_core.linkage.comparison.default import field_and_measure
from erl_core.linkage.comparison.texts import WHICH_WORD
from erl_core.linkage.scoring.auto.logistic import fit_logistic
from erl_core.linkage.scoring.auto.typed import Typed

PENALTY = 1.0
FEWEST_PAIRS = 2
MOST_WORDS = 300


class TellingWords(Typed):
    words: np.ndarray
    weights: np.ndarray

    def change(self, outcomes: pd.DataFrame) -> Floats:
        return np.append(self.weights, 0)[_places(self.words, _unshared(outcomes))].sum(axis=1)


def fit(outcomes: pd.DataFrame, log_odds: Floats, target: Floats) -> TellingWords | None:
    """None if no word is unshared in enough of these pairs."""
    unshared = _unshared(outcomes)
    words, counts = np.unique(unshared[unshared > 0], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_WORDS]
    words = words[commonest[counts[commonest] >= FEWEST_PAIRS]]
    if not len(words):
        return None
    matrix = np.zeros((len(target), len(words) + 1))
    matrix[np.arange(len(target))[:, None], _places(words, unshared)] = 1
    weights = fit_logistic(matrix[:, :-1], target, np.full(len(words), PENALTY), log_odds)
    return TellingWords(words=words, weights=weights)


def _unshared(outcomes: pd.DataFrame) -> Floats:
    """A row of hashes for each pair, with 0 for none. No row repeats a word."""
    names = [name for name in outcomes if field_and_measure(name)[1].startswith(WHICH_WORD)]
    words = np.sort(outcomes[names].to_numpy(np.float32), axis=1)
    return np.where(np.diff(words, prepend=0) > 0, words, 0)


def _places(words: Floats, unshared: Floats) -> np.ndarray:
    return pd.Index(words).get_indexer(unshared.ravel()).reshape(unshared.shape)
