"""Candidates by the TF-IDF cosine of whole records, on character trigrams and words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from erl_core.domain.memory import release_spare
from erl_core.domain.products import Holders, stacked
from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Pairs, Progress, Rows, silent
from erl_core.domain.threads import chunks, in_threads
from erl_core.linkage.blocks import best_first, concatenate, interleave, keep_best, place_in_group, ranks
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.bags import bags_of, in_parts
from erl_core.linkage.terms.cutting import Hashes

WIDER = 2
"""The search sees only a record's rarest terms, so it returns more than k and the full cosine chooses among them."""
FEWEST, ALIKE = 5, 0.15
"""Most records of one file have no duplicate. So beyond the nearest few, a candidate holds this share of the search."""
NEAREST = 3
"""Beyond so many, a candidate within one file is also more alike than strangers are by chance."""
HOUSE_NUMBER = 3.0
"""Where an address is all there is, its numbers weigh so much more, or the whole street would be as near."""
RESPELT = 1.5
"""The weight of the terms that are added where the files spell a field differently."""
FAR_SAMPLES, FAR_COSINE = (8, 64), 0.25
"""Far candidates come from one record in so many, and are at least so alike."""
AT_ONCE = 3_000_000
"""The postings that one thread visits in one go."""


def budget(records: int, far: bool) -> int:
    """How many postings, that is B records holding a term, one A record's search may visit.

    Small files can afford plenty. Within one file a pair can be found from either end, so fewer will do.
    """
    return int(np.clip(3e11 / max(records, 1) ** 2, 1_500 if far else 3_000, 30_000))


@dataclass(frozen=True, eq=False)
class TermIndex:
    terms: Hashes
    weights: Floats
    columns: Rows
    starts: Rows
    """B's vectors, as the three arrays of a sparse matrix."""

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        terms, b = vectors(inputs, "b")
        if b.nnz > 3 * AT_ONCE:
            release_spare()
        return cls(terms, b.data, b.indices, b.indptr)

    def query(self, inputs: Inputs, k: int, far: bool = False, progress: Progress = silent) -> Pairs:
        b = self._vectors
        a = b if inputs.one_file else self._in_own_terms(*vectors(inputs, "a"))
        samples = [Holders.of(b[: b.shape[0] // step]) for step in FAR_SAMPLES * far]
        index, allowed = self._holders, budget(len(inputs.a), far)

        def search(rows: slice) -> Pairs:
            asked = rarest_terms(a[rows], index.counts, allowed)

            def nearest(among: Holders, most: int, sure: int) -> Pairs:
                pairs, products = among.top_products(asked, most + inputs.one_file)
                if far:
                    least = max(ALIKE, 0.8 * by_chance(b.shape[0])) * asked.power(2).sum(axis=1)
                    pairs = pairs[(place_in_group(pairs.a) < sure) | (products >= least[pairs.a])]
                pairs = Pairs(pairs.a + np.int32(rows.start), pairs.b)
                return pairs[pairs.a != pairs.b] if inputs.one_file else pairs

            distant = [nearest(sample, far_places(k), 0) for sample in samples]
            return narrowed(a, b, nearest(index, WIDER * k, FEWEST + 1), distant, k)

        each = allowed + 8 * a.nnz // max(a.shape[0], 1)  # Ranking a term takes as much room as eight postings.
        parts, found = chunks(len(inputs.a), max(AT_ONCE // each, 1)), []
        for pairs in in_threads(search, parts):
            found.append(pairs)
            progress("Finding candidates", len(found) / len(parts))
        return concatenate(found)

    def nearness(self, inputs: Inputs, pairs: Pairs) -> Floats:
        a, b = self._in_own_terms(*vectors(inputs, "a")), self._vectors
        return cosines(a, b, pairs)

    @cached_property
    def _holders(self) -> Holders:
        return Holders.of(self._vectors)

    @cached_property
    def _places(self) -> pd.Index:
        return pd.Index(self.terms)

    @cached_property
    def _vectors(self) -> csr_array:
        return csr_array((self.weights, self.columns, self.starts), (len(self.starts) - 1, len(self.terms)))

    def _in_own_terms(self, terms: Hashes, matrix: csr_array) -> csr_array:
        if np.array_equal(terms, self.terms):
            return matrix
        place = self._places.get_indexer(terms)
        known = np.flatnonzero(place >= 0)
        ones = np.ones(len(known), np.float32), (known.astype(np.int32), place[known].astype(np.int32))
        return matrix @ csr_array(ones, (len(terms), len(self.terms)))


def vectors(inputs: Inputs, side: str) -> tuple[Hashes, csr_array]:
    """The terms, and a row of unit length over them for each record of one side."""
    weights = {cutting.trigrams: 1.0, cutting.words: 1.0}
    if len(inputs.fields) <= 2 and any(field.kind is Kind.ADDRESS for field in inputs.fields):
        weights[cutting.numbers] = HOUSE_NUMBER
    for spelling in filter(None, (field.pair.spelling for field in inputs.fields)):
        weights[cutting.short_forms if spelling.abbreviated else cutting.letter_pairs] = RESPELT
    bags = [bags_of(inputs, cut) for cut in weights]
    rarities = [bag.rarity(inputs.census) * weight for bag, weight in zip(bags, weights.values(), strict=True)]
    rarity, own = np.concatenate(rarities), [getattr(bag, side) for bag in bags]
    ones = np.ones(len(rarity), np.float32)

    def part(rows: slice) -> csr_array:
        matrix = hstack([one[rows] for one in own], format="csr")
        matrix.data *= rarity.take(matrix.indices)
        squares = csr_array((np.square(matrix.data), matrix.indices, matrix.indptr), matrix.shape) @ ones
        matrix.data /= np.repeat(np.sqrt(squares), np.diff(matrix.indptr))
        return matrix

    terms = np.concatenate([bag.terms + np.uint64(n) for n, bag in enumerate(bags)])
    return terms, stacked(part, own[0].shape[0], sum(one.nnz for one in own))


def by_chance(records: int) -> float:
    """The cosine that a record's nearest strangers reach. In a small file they cost too little to leave out."""
    return float(np.interp(np.log(records + 1), np.log([20_000, 120_000]), [0, 0.7]))


def far_places(k: int) -> int:
    return k // 8


def cosines(a: csr_array, b: csr_array, pairs: Pairs) -> Floats:
    return np.concatenate([a[pairs.a[part]].multiply(b[pairs.b[part]]).sum(axis=1) for part in in_parts(pairs, a, b)])


def narrowed(a: csr_array, b: csr_array, near: Pairs, far: list[Pairs], k: int) -> Pairs:
    """The k best of the near pairs by their full cosines. Far pairs that are alike take the last places."""
    alike = cosines(a, b, near)
    if not far:
        return keep_best(near, alike, k)
    kept = (alike >= by_chance(b.shape[0])) | (ranks(near.a, alike) < NEAREST)
    near, distant = keep_best(near[kept], alike[kept], k), concatenate(far)
    distant = distant[cosines(a, b, distant) >= max(FAR_COSINE, by_chance(b.shape[0]))]
    sure = place_in_group(near.a) < k - len(far) * far_places(k)
    pairs = concatenate([near[sure], distant, near[~sure]])
    return interleave([pairs[np.argsort(pairs.a, kind="stable")], near[:0]], k)


def rarest_terms(vectors: csr_array, postings: Rows, most: int) -> csr_array:
    """Each row's terms with the most weight for each posting, until the postings add up to `most`."""
    rows = np.repeat(np.arange(vectors.shape[0]), np.diff(vectors.indptr))
    cost = postings[vectors.indices]
    order = best_first(rows, vectors.data / np.maximum(cost, 1))
    spent = np.concatenate([[0], np.cumsum(cost[order], dtype=np.int64)])
    kept = vectors.copy()
    kept.data[order[spent[1:] - spent[vectors.indptr[rows]] > most]] = 0
    kept.eliminate_zeros()
    return kept
