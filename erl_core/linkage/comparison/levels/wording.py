"""Values as rows of words, so that two values are compared word by word without a loop over pairs."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import cpdist

from erl_core.domain.stages import Mask, Rows
from erl_core.intake.values.words import FEW, matching
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes

WordTest = Callable[[Rows, Rows], Mask]
"""Which pairs of words, given by their numbers, stand for one another."""


@dataclass(frozen=True, eq=False)
class Wording:
    words: pa.Array
    """The distinct words. The first is the blank."""
    rows: Rows
    """For each value the numbers of its words, in order and then filled up with 0."""

    @classmethod
    def of(cls, texts: pa.Array, most: int) -> Self:
        split = pc.split_pattern(texts, " ")
        coded = pc.dictionary_encode(pa.concat_arrays([pa.array([""], texts.type), split.flatten()]))
        starts, codes = split.offsets.to_numpy(), coded.indices.to_numpy()
        counts = np.diff(starts)
        rows = np.zeros((len(texts), np.clip(counts.max(initial=0), 2, most)), np.int32)
        places = np.arange(len(codes) - 1, dtype=np.int32) - np.repeat(starts[:-1], counts)
        rows[np.arange(rows.shape[1]) < counts[:, None]] = codes[1:][places < rows.shape[1]]
        return cls(coded.dictionary, rows)

    @cached_property
    def lengths(self) -> Rows:
        return pc.utf8_length(self.words).to_numpy()

    @cached_property
    def hashes(self) -> Hashes:
        """The blank has 0, so that a sum over a row is the same for the same words in any order."""
        return cutting.hashed(self.words) * (self.lengths > 0)

    @cached_property
    def initials(self) -> Hashes:
        return cutting.hashed(pc.utf8_slice_codeunits(self.words, 0, 1)) * (self.lengths > 0)

    @cached_property
    def strings(self) -> np.ndarray:
        return self.words.to_numpy(zero_copy_only=False)

    def among(self, words: Collection[str]) -> Mask:
        if len(self.words) <= 4 * FEW:  # Arrow would first make a table of the list.
            return np.array([word in words for word in self.strings], bool)
        return np.asarray(pc.is_in(self.words, pa.array(list(words), self.words.type)))

    def matching(self, pattern: str) -> Mask:
        return matching(self.words, pattern)

    def total(self, rows: Rows) -> Hashes:
        return sum((self.hashes[column] for column in rows.T), np.zeros(len(rows), np.uint64))

    def slipped(self, x: Rows, y: Rows) -> Mask:
        """One typing error apart, or two in a long word. In a word of two letters or with a digit, none is a slip."""
        longer = np.maximum(self.lengths[x], self.lengths[y])
        edits = cpdist(self.strings[x], self.strings[y], scorer=OSA.distance, score_cutoff=2, dtype=np.int8)
        return (edits <= 1 + (longer >= 9)) & (longer > 2) & ~(self._numbered[x] & self._numbered[y])

    def shortened(self, x: Rows, y: Rows) -> Mask:
        """One begins like the other and leaves letters out, as "pub", "lt" and "genertg" do."""
        result = (self.initials[x] == self.initials[y]) & ~self._numbered[x]
        x, y = x[result], y[result]
        common = cpdist(self.strings[x], self.strings[y], scorer=LCSseq.similarity, dtype=np.int32)
        result[result] = common == np.minimum(self.lengths[x], self.lengths[y])
        return result

    @cached_property
    def _numbered(self) -> Mask:
        return self.matching(r"^\d")


def kept(rows: Rows, keep: Mask) -> Rows:
    """The chosen words of each row, moved to its front."""
    result, keep = np.zeros_like(rows), keep & (rows != 0)
    filled = np.zeros(len(rows), np.intp)
    for place in range(rows.shape[1]):
        if len(which := np.flatnonzero(keep[:, place])):
            result[which, filled[which]] = rows[which, place]
            filled[which] += 1
    return result


def size(rows: Rows) -> Rows:
    return np.count_nonzero(rows, axis=1).astype(np.int8)


def last(rows: Rows) -> Rows:
    return rows[np.arange(len(rows)), np.maximum(size(rows), 1) - 1]


def unshared(a: Rows, b: Rows, test: WordTest | None = None) -> tuple[Rows, Rows]:
    """Pairs of rows with 0 for each word that has a partner: an equal one, or one that passes the test."""
    used = [int(np.flatnonzero(rows.any(axis=0)).max(initial=0)) + 1 for rows in (a, b)]
    a, b = a[:, : used[0]].T.copy(), b[:, : used[1]].T.copy()
    if not a.size:
        return a.T, b.T
    for x in a:
        for y in b:
            pairs = np.flatnonzero((x != 0) & ((x == y) if test is None else (y != 0)))
            if test is not None and len(pairs):
                pairs = pairs[test(x[pairs], y[pairs])]
            x[pairs] = y[pairs] = 0
    return a.T, b.T
