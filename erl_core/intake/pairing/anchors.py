"""A few pairs of records that plainly match, found before any columns are paired.

They show which columns hold the same thing: those that agree on these pairs more often than by chance. A record is
taken as a bag of words, whatever their columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from erl_core.domain.stages import Pairs, Rows
from erl_core.intake.values.standard import Coded

TRIED = 500
_MOST_RECORDS_OF_A_WORD = 300
_LEAD = 1.5
"""A chance likeness has many rivals that are nearly as good. An anchor scores this many times its best rival."""


@dataclass(frozen=True, eq=False)
class Anchors:
    pairs: Pairs
    tried: int

    @property
    def plentiful(self) -> bool:
        """Whether there are too many to be accidents, so that columns which disagree on them are unrelated."""
        return len(self.pairs) >= max(30, 0.15 * self.tried)


def find_anchors(a: Sequence[Coded], b: Sequence[Coded]) -> Anchors:
    """Look in the larger file for a sample of the smaller one, whose records are likelier to have a partner."""
    if not a or not b:
        return Anchors(Pairs.from_keys(np.empty(0, np.int64)), 0)
    if len(a[0].codes) > len(b[0].codes):
        found = find_anchors(b, a)
        return Anchors(Pairs(found.pairs.b, found.pairs.a), found.tried)
    rows = _sample_rows(a)
    cells = [column.values.take(column.codes[rows]) for column in a]
    vocabulary = pc.unique(pa.concat_arrays([_words(values)[0] for values in cells]))
    asked = reduce(add, (_incidence(values, vocabulary) for values in cells)).astype(bool)

    by_value = [_incidence(column.values, vocabulary) for column in b]
    holders = reduce(add, (words.T @ column.counts for words, column in zip(by_value, b, strict=True)))
    rare = np.flatnonzero((holders > 0) & (holders <= _MOST_RECORDS_OF_A_WORD))
    held = reduce(add, (words[:, rare][c.codes] for words, c in zip(by_value, b, strict=True))).astype(bool)
    weight = np.log1p(len(b[0].codes) / holders[rare])
    scores = sparse.csr_array(asked[:, rare] * weight) @ sparse.csr_array(held.T)

    pairs = []
    for row, start, end in zip(rows, scores.indptr, scores.indptr[1:], strict=False):
        if end > start:
            rival, best = np.sort(np.append(scores.data[start:end], 0))[-2:]
            if best >= _LEAD * rival and best > 1.01 * np.log1p(len(b[0].codes)):  # More than any one word can give.
                pairs.append(int(row) << 32 | int(scores.indices[start + scores.data[start:end].argmax()]))
    return Anchors(Pairs.from_keys(np.array(pairs, np.int64)), len(rows))


def _sample_rows(columns: Sequence[Coded]) -> Rows:
    """Distinct records chosen by a hash of their values, so that the order of rows and columns plays no part."""
    hashes = np.zeros(len(columns[0].codes), np.uint64)
    for column in columns:
        mixed = (column.codes.astype(np.uint64) + np.uint64(len(column.values))) * np.uint64(0x9E3779B97F4A7C15)
        hashes += (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.unique(hashes, return_index=True)[1][:TRIED]


def _words(values: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Every word, and the position of the value that it came from."""
    lists = pc.ascii_split_whitespace(values, max_splits=40)
    words = pc.ascii_trim(pc.list_flatten(lists), ",.;:()[]\"'/!?-")
    filled = pc.not_equal(words, "")
    return words.filter(filled), pc.list_parent_indices(lists).filter(filled)


def _incidence(values: pa.Array, vocabulary: pa.Array) -> sparse.csr_array:
    words, owners = _words(values)
    found = pc.index_in(words, vocabulary)
    places = owners.filter(found.is_valid()).to_numpy(), found.drop_null().to_numpy()
    return sparse.csr_array((np.ones(len(places[0]), np.float32), places), shape=(len(values), len(vocabulary)))
