"""Records as sparse bags of terms, weighted by how rare each term is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from erl_core.domain.memory import release_spare
from erl_core.domain.records import Census, Inputs
from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.domain.threads import Once, chunks, in_threads
from erl_core.intake.values.words import matching
from erl_core.linkage.blocks import distinct
from erl_core.linkage.terms.cutting import Hashes, Terms, bit, hashed, spellings
from erl_core.linkage.terms.values import Values, field_values, once_for_inputs

Cutter = Callable[[pa.Array], Terms]

LONGEST = 400
"""Characters read of a value. What tells records apart stands near the start of a long description."""
FULL_WEIGHT = 80
"""The terms of a longer value count for proportionally less, so that a description cannot drown a title."""
_TERMS_AT_ONCE = 1_500_000
_AT_ONCE = 400_000
"""Bytes of text that one thread cuts in one go."""
_LARGE = 10 * _AT_ONCE


@dataclass(frozen=True, eq=False)
class Bags:
    """Matrices over one list of terms."""

    subject: str
    terms: Hashes
    values: dict[str, csr_array]
    """For each field, a row of ones for each distinct value."""
    a: csr_array
    b: csr_array
    """A row for each record, over all its fields."""
    counts: Rows
    """The number of records that hold each term."""
    words: list[pa.Array]

    def rarity(self, census: Census) -> Floats:
        """Each term's inverse document frequency."""
        counts, records = census(self.subject, self.terms, self.counts, self._records)
        return np.log((records + 2) / np.maximum(counts, 1)).astype(np.float32)

    def greatest_rarity(self, census: Census) -> float:
        return float(np.log(census(self.subject, self.terms, self.counts, self._records)[1] + 2))

    @cached_property
    def spellings(self) -> Hashes:
        """For each word, its pairs of characters. One with a digit has none: a changed digit is no misspelling."""
        return self._of_plain_words(spellings)

    @cached_property
    def initials(self) -> Hashes:
        """Likewise its first letter, as one bit."""
        return self._of_plain_words(lambda words: bit(hashed(pc.utf8_slice_codeunits(words, 0, 1))))

    def _of_plain_words(self, bits: Callable[[pa.Array], Hashes]) -> Hashes:
        result = np.zeros(len(self.terms), np.uint64)
        words, places = self._plain_words
        result[places] = bits(words)
        return result

    @cached_property
    def _plain_words(self) -> tuple[pa.Array, Rows]:
        words = pc.unique(pa.chunked_array(self.words, pa.large_string()))
        words = words.filter(~matching(words, "[0-9]"))
        return words, self.terms.searchsorted(hashed(words))

    @property
    def _records(self) -> int:
        return self.a.shape[0] + self.b.shape[0] * (self.a is not self.b)


def bags_of(inputs: Inputs, cut: Cutter) -> Bags:
    return _made(inputs).get(cut, _bags, field_values(inputs), cut, inputs.one_file)


def in_parts(pairs: Pairs, a: csr_array, b: csr_array) -> list[slice]:
    """Parts whose rows of these matrices take little memory together, however long the texts are."""
    terms = sum(int((m.indptr[rows + 1] - m.indptr[rows]).sum()) for m, rows in ((a, pairs.a), (b, pairs.b)))
    return chunks(len(pairs), 1 + _TERMS_AT_ONCE * len(pairs) // (terms + 1))


def beginnings(texts: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(texts, 0, LONGEST)


@once_for_inputs
def _made(inputs: Inputs) -> Once:
    return Once()


def _bags(fields: tuple[Values, ...], cut: Cutter, one_file: bool) -> Bags:
    vocabularies = dict.fromkeys(f.vocabulary for f in fields)
    if is_large := sum(vocabulary.texts.nbytes for vocabulary in vocabularies) > _LARGE:
        release_spare()
    cut_up = {v: _in_pieces(v.beginnings(beginnings), cut) for v in vocabularies}
    terms = distinct(np.concatenate([piece.terms for pieces in cut_up.values() for piece in pieces]))
    matrices = {vocabulary: _matrix(pieces, terms) for vocabulary, pieces in cut_up.items()}
    words = [piece.words for pieces in cut_up.values() for piece in pieces if piece.words is not None]
    del cut_up
    if is_large:
        words = [pc.unique(pa.chunked_array(words, pa.large_string()))]
        release_spare()

    def records(side: Callable[[Values], tuple[Rows, ...]]) -> csr_array:
        columns, result = [(f.vocabulary, codes) for f in fields for codes in side(f)], None
        filled = [(vocabulary, codes) for vocabulary, codes in columns if matrices[vocabulary].nnz and codes.any()]
        for vocabulary, codes in filled or columns[:1]:
            read = vocabulary.lengths[codes].clip(FULL_WEIGHT, vocabulary.longest or LONGEST)
            part = matrices[vocabulary][codes]
            part.data = np.repeat((FULL_WEIGHT / read).astype(np.float32), np.diff(part.indptr))
            result = part if result is None else result.maximum(part)
        return result

    a = records(lambda f: f.a)
    b = a if one_file else records(lambda f: f.b)
    counts = np.zeros(len(terms), np.int64)
    for side in [a] if one_file else [a, b]:
        np.add.at(counts, side.indices, 1)  # Unlike bincount, it makes no wider copy of them.
    subject = f"\0{cut.__name__}"  # No field can have this name.
    return Bags(subject, terms, {f.name: matrices[f.vocabulary] for f in fields}, a, b, counts, words)


class _Piece(NamedTuple):
    """Some texts, as the rows of a sparse matrix over their own terms."""

    terms: Hashes
    sizes: Rows
    columns: Rows
    words: pa.Array | None


def _in_pieces(texts: pa.Array, cut: Cutter) -> list[_Piece]:
    def piece(rows: slice) -> _Piece:
        found = cut(texts[rows])
        coded = pc.dictionary_encode(pa.array(found.hashes))
        terms = coded.dictionary.to_numpy()
        rank = np.empty(len(terms), np.int32)
        rank[np.argsort(terms)] = np.arange(len(terms))
        cells = Pairs.from_keys(distinct(Pairs(found.rows, rank.take(coded.indices.to_numpy())).keys))
        return _Piece(np.sort(terms), np.bincount(cells.a, minlength=rows.stop - rows.start), cells.b, found.words)

    return list(in_threads(piece, chunks(len(texts), 1 + _AT_ONCE * len(texts) // (texts.nbytes + 1))))


def _matrix(pieces: list[_Piece], terms: Hashes) -> csr_array:
    def renumbered(piece: _Piece) -> Rows:
        return terms.searchsorted(piece.terms).astype(np.int32).take(piece.columns)

    columns = np.concatenate([*in_threads(renumbered, pieces)])
    starts = np.cumsum(np.concatenate([[0], *(piece.sizes for piece in pieces)]), dtype=np.int32)
    return csr_array((np.ones(len(columns), np.int8), columns, starts), (len(starts) - 1, len(terms)))
