"""Records as sparse bags of terms, weighted by how rare each term is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from erl_core.domain.records import Census, Inputs
from erl_core.domain.stages import Floats, Rows
from erl_core.linkage.terms.cutting import Hashes, Terms, bit, hashed, spellings
from erl_core.linkage.terms.values import Values, field_values, once_for_inputs

Cutter = Callable[[pa.Array], Terms]

LONGEST = 400
"""Characters read of a value. What tells records apart stands near the start of a long description."""
FULL_WEIGHT = 80
"""The terms of a longer value count for proportionally less, so that a description cannot drown a title."""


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
        result = np.zeros(len(self.terms) + 1, np.uint64)
        for words, places in self._plain_words:
            result[places] = bits(words)
        return result[:-1]

    @cached_property
    def _plain_words(self) -> list[tuple[pa.Array, Rows]]:
        plain = (words.filter(pc.invert(pc.match_substring_regex(words, "[0-9]"))) for words in self.words)
        terms = pd.Index(self.terms)
        return [(words, terms.get_indexer(hashed(words))) for words in plain]

    @property
    def _records(self) -> int:
        return self.a.shape[0] + self.b.shape[0] * (self.a is not self.b)


def bags_of(inputs: Inputs, cut: Cutter) -> Bags:
    made = _made(inputs)
    if cut not in made:
        made[cut] = _bags(field_values(inputs), cut, inputs.one_file)
    return made[cut]


def beginnings(texts: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(texts, 0, LONGEST)


@once_for_inputs
def _made(inputs: Inputs) -> dict[Cutter, Bags]:
    return {}


def _bags(fields: tuple[Values, ...], cut: Cutter, one_file: bool) -> Bags:
    found = {v: cut(v.beginnings(beginnings)) for v in dict.fromkeys(f.vocabulary for f in fields)}
    codes, terms = pd.factorize(np.concatenate([part.hashes for part in found.values()]))
    columns = np.split(codes.astype(np.int32), np.cumsum([len(part.rows) for part in found.values()]))
    matrices = {}
    for (vocabulary, part), column in zip(found.items(), columns, strict=False):
        matrix = csr_array((np.ones(len(column), np.float32), (part.rows, column)), (len(vocabulary), len(terms)))
        matrix.data[:] = 1
        matrices[vocabulary] = matrix

    def records(side: Callable[[Values], tuple[Rows, ...]]) -> csr_array:
        result = None
        for f in fields:
            read = f.vocabulary.lengths.clip(FULL_WEIGHT, f.vocabulary.longest or LONGEST)
            weight = (FULL_WEIGHT / read).astype(np.float32)
            for codes in side(f):
                part = matrices[f.vocabulary][codes]
                part.data = np.repeat(weight[codes], np.diff(part.indptr))
                result = part if result is None else result.maximum(part)
        return result

    a = records(lambda f: f.a)
    b = a if one_file else records(lambda f: f.b)
    counts = sum(np.bincount(side.indices, minlength=len(terms)) for side in ([a] if one_file else [a, b]))
    subject = f"\0{cut.__name__}"  # No field can have this name.
    words = [part.words for part in found.values() if part.words is not None]
    return Bags(subject, terms, {f.name: matrices[f.vocabulary] for f in fields}, a, b, np.asarray(counts), words)
