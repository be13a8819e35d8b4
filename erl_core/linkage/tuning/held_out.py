"""A transformer knows its training pairs by heart, so a scorer that learnt from its measures of those would trust it
too far. A model therefore keeps, for the pairs of those records, the measures of a fold that never saw them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.records import Inputs
from erl_core.domain.stages import Comparer, Floats, Mask, Pairs, Progress, State, silent
from erl_core.domain.training import Transformer
from erl_core.linkage.comparison.cosines import COSINE
from erl_core.linkage.comparison.default import column
from erl_core.linkage.terms.cutting import Hashes, mix
from erl_core.linkage.terms.texts import distinct_texts

HELD_OUT: dict[Transformer, str] = {"bi-encoder": "bi-encoder-held-out", "cross-encoder": "cross-encoder-held-out"}
"""Keys of a state."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Measures by a hash of what the transformer reads of a pair, so that they outlast the files' ids and order."""

    keys: Hashes
    values: Floats

    @classmethod
    def of(cls, keys: Hashes, values: Floats) -> Self:
        """Of a key's values the first counts, unless it is NaN."""
        known_first = np.argsort(np.isnan(values), kind="stable")
        keys, first = np.unique(keys[known_first], return_index=True)
        return cls(keys, values[known_first][first].astype(np.float32))

    @classmethod
    def kept_in(cls, state: State, role: Transformer) -> Self:
        return cls(**state[HELD_OUT[role]])

    def as_state(self, role: Transformer) -> State:
        return {HELD_OUT[role]: vars(self)}

    def find(self, keys: Hashes) -> tuple[Mask, Floats]:
        """Which of these are kept, and their values, with NaN for the others."""
        place = pd.Index(self.keys).get_indexer(keys)
        return place >= 0, np.append(self.values, np.float32("nan"))[place]

    def over_cosines(self, inputs: Inputs, pairs: Pairs, outcomes: pd.DataFrame) -> pd.DataFrame:
        """Puts the values in place of these pairs' own."""
        for place, name in embedded_fields(inputs).items():
            kept, values = self.find(pair_keys(inputs, pairs, [place]))
            outcomes[name] = np.where(kept, values, outcomes[name])
        return outcomes


def pair_keys(inputs: Inputs, pairs: Pairs, fields: Sequence[int]) -> Hashes:
    """From the texts of the fields at these places. In one file a pair has the same key from either end."""
    a_keys = b_keys = np.zeros(len(pairs), np.uint64)
    for place in fields:
        texts, a, b = distinct_texts(inputs, inputs.fields[place].pair, pairs)
        hashes = pd.util.hash_array(np.array(texts, object), categorize=False)
        a_keys, b_keys = mix(a_keys + hashes[a]), mix(b_keys + hashes[b])
    return a_keys + (b_keys if inputs.one_file else mix(b_keys))


def embedded_fields(inputs: Inputs) -> dict[int, str]:
    """Their places, with their columns among the outcomes."""
    return {place: column(f.pair.name, COSINE) for place, f in enumerate(inputs.fields) if f.pair.embed}


@dataclass(frozen=True, eq=False)
class WithHeldOutCosines:
    comparer: Comparer
    held_out: HeldOut

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        return self.held_out.over_cosines(inputs, pairs, self.comparer.compare(inputs, pairs, progress))
