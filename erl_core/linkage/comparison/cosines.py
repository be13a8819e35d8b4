"""Compares a field by the cosine of its values' embeddings."""

import numpy as np

from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.stages import BiEncoder, Floats, Pairs, Progress, silent
from erl_core.linkage.terms.texts import distinct_texts

COSINE, CROSS_SCORE = "embedding cosine", "cross-encoder score"
"""The transformers' measures. Only the pairs that the cross-encoder reads have its score."""
CHUNK = 16_384


def embedding_cosines(
    bi: BiEncoder, inputs: Inputs, field: FieldPair, pairs: Pairs, progress: Progress = silent, *, blanks: bool = False
) -> Floats:
    """One cosine for each pair. It is NaN where a value is blank, unless `blanks` are embedded like any other text."""
    texts, a, b = distinct_texts(inputs, field, pairs)
    vectors = bi.embed(texts, progress)
    cosines = np.empty(len(pairs), dtype=np.float32)
    for start in range(0, len(pairs), CHUNK):
        part = slice(start, start + CHUNK)
        cosines[part] = np.einsum("ij,ij->i", vectors[a[part]], vectors[b[part]])
    if not blanks and "" in texts:
        blank = texts.index("")
        cosines[(a == blank) | (b == blank)] = np.nan
    return cosines.clip(-1, 1)
