"""Which common words a record of these files can do without, learnt from how they behave in near pairs.

A word such as "Ltd" is often just missing from a near record. One such as "red" has another word in its place.
Words are known by a hash, and only those that many records hold are known at all.
"""

from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats
from erl_core.linkage.comparison.default import column
from erl_core.linkage.comparison.outcomes import Table
from erl_core.linkage.comparison.texts import WHICH_WORD
from erl_core.linkage.scoring.auto.measures import Features
from erl_core.linkage.scoring.auto.typed import Typed

MOST_WORDS = 1000


class OptionalWords(Typed):
    """Of one field."""

    words: np.ndarray
    missing: np.ndarray
    """The share of near pairs with this word on one side only, in which no other word is in its place."""
    frequency: np.ndarray
    """The log of its share of the near pairs, from 0 for one in a thousand."""

    @classmethod
    def of(cls, outcomes: Table, field: str, nearness: Floats) -> Self:
        unshared = _unshared(outcomes, field)
        opposite = [np.asarray(outcomes[column(field, f"strange words of {side}")]) for side in "BBAA"]
        alone = np.array(opposite) < 0.3
        found = pd.DataFrame({"near": np.tile(nearness, 4), "missing": (alone * nearness).ravel()})
        sums = found.groupby(unshared.ravel()).sum().drop(0, errors="ignore").nlargest(MOST_WORDS, "near").sort_index()
        near, missing = sums.to_numpy(np.float32).T
        frequency = np.log1p(1000 * near / np.float32(nearness.sum() + 1))
        return cls(words=sums.index.to_numpy(np.float32), missing=missing / (near + 1), frequency=frequency)

    def measures(self, outcomes: Table, field: str) -> Features:
        """Of each side's commonest and rarest such word, those that are the least and the most optional."""
        unshared, words = _unshared(outcomes, field), np.append(self.words, np.inf)
        place = np.searchsorted(words, unshared)
        known, result = words[place] == unshared, {}
        for name, values in (("missing", self.missing), ("unshared", self.frequency)):
            own = np.where(known, np.append(values, np.float32(0))[place], np.nan)
            result[f"least often {name}"], result[f"most often {name}"] = np.fmin.reduce(own), np.fmax.reduce(own)
        result = {name: np.fmax(values, 0) for name, values in result.items()}
        return result | {"has common word": known.any(axis=0).astype(np.float32)}


def _unshared(outcomes: Table, field: str) -> Floats:
    names = [column(field, f"{WHICH_WORD} {end} of {side}") for side in "AB" for end in ("commonest", "rarest")]
    return np.array([outcomes[name] for name in names])
