"""What the files say of each field before any pair is believed to match."""

from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.settings.fields import Kind
from erl_core.linkage.comparison.default import column
from erl_core.linkage.comparison.outcomes import Table
from erl_core.linkage.scoring.auto.agreement import Patterns, chance, patterns
from erl_core.linkage.scoring.auto.typed import Typed

AMPLE_WORDS = 3.4
"""The log weight of a title of five or six words. A longer text singles out a record no better."""


class Columns(Typed):
    names: list[str]
    kinds: list[Kind]
    information: np.ndarray
    """The entropy of each field's values."""
    log_chance: np.ndarray
    wording: dict[str, float]
    """For the fields that are compared by their words, how much of a near pair's likeness lies in each."""
    records: float
    """The distinct records of B."""

    @classmethod
    def of(
        cls, fields: dict[str, tuple[Kind, float]], random: pd.DataFrame, nearest: pd.DataFrame, records: float
    ) -> Self:
        """`random` are the outcomes of random pairs, and `nearest` those of records with their nearest candidates."""
        wording = {}
        for name in fields:
            if column(name, "words cosine") in nearest:
                length = nearest[column(name, "weight of A")].clip(upper=AMPLE_WORDS)
                shared = nearest[column(name, "trigrams cosine")].fillna(0) * length
                wording[name] = float(shared.sum() / max(len(nearest), 1) + 0.05) ** 3
        return cls(
            names=list(fields),
            kinds=[kind for kind, _ in fields.values()],
            information=np.array([entropy for _, entropy in fields.values()], np.float32),
            log_chance=chance(random, list(fields)),
            wording={name: weight / sum(wording.values()) for name, weight in wording.items()},
            records=records,
        )

    def patterns(self, outcomes: Table) -> Patterns:
        return patterns(outcomes, self.names, self.log_chance)
