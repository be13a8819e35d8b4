"""Pairs of values under test, and the levels at which they can agree."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA, Prefix
from rapidfuzz.process import cpdist

from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.domain.threads import cached, chunks
from erl_core.linkage.comparison.nicknames import Nicknames
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.values import Vocabulary

_AT_ONCE = 2_000_000
"""Bytes of text that are cut into words in one go."""


class Level(IntEnum):
    BLANK = 0
    DIFFERENT = 1
    SIMILAR = 2
    PARTIAL = 3
    """One value is a part of the other: an initial, a year alone, the start of a code."""
    CLOSE = 4
    VARIANT = 5
    """Another form of the same value: a nickname, swapped day and month, words in another order."""
    ONE_EDIT = 6
    EXACT = 7


@dataclass(frozen=True, eq=False)
class Two:
    """Pairs of unequal, filled values."""

    vocabulary: Vocabulary
    codes: Pairs
    nicknames: Nicknames

    @cached
    def strings(self) -> list[list[str]]:
        if longest := self.vocabulary.longest:
            return [[text[:longest] for text in side] for side in self.both(self.vocabulary.strings)]
        return [side.tolist() for side in self.both(self.vocabulary.derived(_beginnings))]

    @cached
    def shorter(self) -> Rows:
        return np.minimum(*self.both(self.vocabulary.lengths))

    @cached
    def edits(self) -> Floats:
        return self.measure(OSA.distance, score_cutoff=2)

    @cached
    def common_start(self) -> Floats:
        return self.measure(Prefix.similarity)

    @cached
    def share_letters(self) -> Mask:
        return share_letters(*self.both(self.vocabulary.derived(letters)))

    def __getitem__(self, which: np.ndarray) -> "Two":
        return Two(self.vocabulary, self.codes[which], self.nicknames)

    def both(self, of_value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return of_value[self.codes.a], of_value[self.codes.b]

    def measure(self, scorer: Callable[..., float], **options: Any) -> Floats:
        return cpdist(*self.strings, scorer=scorer, dtype=np.float32, **options)

    def same(self, form: Callable[[pa.Array], np.ndarray]) -> Mask:
        """Whether both values have the same form. A form of 0 equals nothing."""
        a, b = self.both(self.vocabulary.derived(form))
        return (a == b) & (a != 0)


Tests = dict[Level, Mask]
"""The first test that holds gives the level."""


def letters(texts: pa.Array) -> cutting.Hashes:
    return cutting.signatures(cutting.runs(texts, 1), len(texts))


def share_letters(a: cutting.Hashes, b: cutting.Hashes) -> Mask:
    """False for values with so few characters in common that no test of spelling could hold."""
    fewer = np.minimum(np.bitwise_count(a), np.bitwise_count(b))
    return np.bitwise_count(a & b) >= np.minimum(0.7 * fewer, np.maximum(fewer, 2) - 1)


def _beginnings(texts: pa.Array) -> np.ndarray:
    return pc.utf8_slice_codeunits(texts, 0, 150).to_numpy(zero_copy_only=False)


def words_in_any_order(texts: pa.Array) -> cutting.Hashes:
    result = np.zeros(len(texts), np.uint64)
    for part in chunks(len(texts), 1 + _AT_ONCE * len(texts) // (texts.nbytes + 1)):
        found = cutting.words(texts[part])
        np.add.at(result[part], found.rows, found.hashes)
    return result
