"""The comparisons of the reference workflow: one number for each field, or one for the two whole records."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cpdist

from erl_core.domain.records import Inputs
from erl_core.domain.stages import BiEncoder, CrossEncoder, Floats, Pairs, Progress, silent, within
from erl_core.linkage.comparison.cosines import embedding_cosines
from erl_core.linkage.terms.texts import distinct_texts, serialise

CHUNK = 2048
"""Pairs that the cross-encoder reads at a time. Its cache is written after each, so a stopped job loses little."""


@dataclass(frozen=True)
class JaroWinklerComparer:
    """A blank has similarity 0 to anything, even to another blank, as in jellyfish."""

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        columns = []
        for number, field in enumerate(inputs.fields):
            progress("Comparing", number / len(inputs.fields))
            distinct, a, b = distinct_texts(inputs, field.pair, pairs)
            texts = np.array(distinct, dtype=object)
            columns.append(
                cpdist(texts[a], texts[b], scorer=JaroWinkler.similarity, workers=-1).ravel() * (texts != "")[a]
            )
        return by_field(inputs, columns)


@dataclass(frozen=True)
class CosineComparer:
    """A blank is embedded like any other text, so two blanks have a cosine of 1."""

    bi: BiEncoder

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        share = 1 / len(inputs.fields)
        parts = [within(progress, number * share, (number + 1) * share) for number in range(len(inputs.fields))]
        columns = [
            embedding_cosines(self.bi, inputs, field.pair, pairs, part, blanks=True)
            for field, part in zip(inputs.fields, parts, strict=True)
        ]
        return by_field(inputs, columns)


@dataclass(frozen=True)
class CrossEncoderComparer:
    cross: CrossEncoder

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        scores = np.empty(len(pairs), dtype=np.float32)
        for start in range(0, len(pairs), CHUNK):
            end = min(start + CHUNK, len(pairs))
            part = within(progress, start / len(pairs), end / len(pairs))
            scores[start:end] = self.cross.predict(*serialise(inputs, pairs[start:end]), part)
        return pd.DataFrame({"whole record": scores})


def by_field(inputs: Inputs, columns: list[Floats]) -> pd.DataFrame:
    return pd.DataFrame(np.column_stack(columns), columns=[field.name for field in inputs.fields])
