"""Blocks of the B records whose embeddings are nearest by cosine."""

from dataclasses import dataclass

import numpy as np

from erl_core.domain.records import Inputs
from erl_core.domain.stages import BiEncoder, Floats, Pairs, Progress, Rows, silent, within
from erl_core.linkage.blocking import vector_index
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.terms.texts import column_text, text_field

MOST_EXACT = 2 * 10**9
"""Pairs of records. Beyond about 45,000 a side, building an index is quicker than comparing everything."""
STAGE = "Finding the nearest records"


@dataclass(frozen=True)
class EmbeddingBlocker:
    bi: BiEncoder
    field: str | None = None
    most_exact: int = MOST_EXACT

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        field = text_field(inputs, self.field)
        a_texts, b_texts = column_text(inputs.a, field.a).tolist(), column_text(inputs.b, field.b).tolist()
        split = 0.9 * len(a_texts) / max(len(a_texts) + len(b_texts), 1)
        a = self.bi.embed(a_texts, within(progress, 0, split))
        b = a if a_texts == b_texts else self.bi.embed(b_texts, within(progress, split, 0.9))
        search = exact_neighbours if len(a) * len(b) <= self.most_exact else approximate_neighbours
        nearest = search(a, b, min(k + inputs.one_file, len(b)), within(progress, 0.9, 1))
        pairs = Pairs(np.repeat(np.arange(len(a), dtype=np.int32), nearest.shape[1]), nearest.ravel())
        pairs = pairs[(pairs.b >= 0) & ~(inputs.one_file & (pairs.a == pairs.b))]
        return pairs[place_in_group(pairs.a) < k]


def exact_neighbours(a: Floats, b: Floats, k: int, progress: Progress = silent) -> Rows:
    """For each vector of A, the rows of its k nearest in B, nearest first. Of equals, the earlier row wins."""
    nearest = np.empty((len(a), k), dtype=np.int32)
    step = max(1, 2**23 // max(len(b), 1))
    # A matrix product rounds by position and by processor, so each copy of a vector takes the first one's distance.
    _, first, same = np.unique([hash(vector.tobytes()) for vector in b], return_index=True, return_inverse=True)
    copies = np.flatnonzero(first[same] != np.arange(len(b)))
    for start in range(0, len(a) if k else 0, step):
        progress(STAGE, start / len(a))
        distance = -(a[start : start + step] @ b.T)
        distance[:, copies] = distance[:, first[same[copies]]]
        rows, near = np.nonzero(distance <= np.partition(distance, k - 1)[:, k - 1, None])
        order = np.lexsort((distance[rows, near], rows))
        nearest[start : start + step] = near[order][place_in_group(rows) < k].reshape(-1, k)
    return nearest


def approximate_neighbours(a: Floats, b: Floats, k: int, progress: Progress = silent) -> Rows:
    """The same from an inverted index of one byte a dimension. Where it finds fewer than k, the rest are -1."""
    progress(STAGE, 0)
    nearest, done = np.empty((len(a), k), dtype=np.int32), 0
    for found in vector_index.search(a, b, k):
        nearest[done : done + len(found)] = found
        progress(STAGE, 0.3 + 0.7 * (done := done + len(found)) / len(a))
    return nearest
