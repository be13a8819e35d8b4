"""Candidates by the TF-IDF cosine of whole records, on character trigrams and words."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, csr_matrix, hstack
from sparse_dot_topn import sp_matmul_topn

from erl_core.domain.records import Inputs
from erl_core.domain.stages import Floats, Pairs, Progress, Rows, silent
from erl_core.linkage.blocks import best_first, concatenate, keep_best
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.bags import bags_of
from erl_core.linkage.terms.census import Census, at_hand
from erl_core.linkage.terms.cutting import Hashes
from erl_core.linkage.threads import chunks, in_threads

WIDER = 2
"""The search sees only a record's rarest terms, so it returns more than k and the full cosine chooses among them."""


def budget(records: int) -> int:
    """How many postings, that is B records holding a term, one A record's search may visit."""
    return int(np.clip(2e8 / max(records, 1), 2_000, 30_000))


@dataclass(frozen=True, eq=False)
class Vectors:
    terms: Hashes
    a: csr_array
    b: csr_array


@dataclass(frozen=True)
class TfIdfBlocker:
    census: Census = at_hand

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        progress("Counting terms", 0)
        vectors = self.vectors(inputs)
        index = vectors.b.T.tocsr()
        postings = np.diff(index.indptr)

        def search(rows: slice) -> Pairs:
            query = rarest_terms(vectors.a[rows], postings, budget(len(inputs.a)))
            pairs, _ = top_products(query, index, WIDER * k + inputs.one_file, rows.start)
            pairs = pairs[pairs.a != pairs.b] if inputs.one_file else pairs
            return keep_best(pairs, cosines(vectors, pairs), k)

        parts, found = chunks(len(inputs.a), 500), []
        for pairs in in_threads(search, parts):
            found.append(pairs)
            progress("Finding candidates", 0.3 + 0.7 * len(found) / len(parts))
        return concatenate(found)

    def vectors(self, inputs: Inputs) -> Vectors:
        bags = [bags_of(inputs, cut) for cut in (cutting.trigrams, cutting.words)]
        rarity = np.concatenate([bag.rarity(self.census) for bag in bags])

        def unit(parts: list[csr_array]) -> csr_array:
            matrix = hstack(parts, format="csr")
            matrix.data *= rarity[matrix.indices]
            matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
            return matrix

        a = unit([bag.a for bag in bags])
        b = a if inputs.one_file else unit([bag.b for bag in bags])
        return Vectors(np.concatenate([bag.terms for bag in bags]), a, b)


def cosines(vectors: Vectors, pairs: Pairs) -> Floats:
    return vectors.a[pairs.a].multiply(vectors.b[pairs.b]).sum(axis=1)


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


def top_products(query: csr_array, index: csr_array, most: int, first_row: int) -> tuple[Pairs, Floats]:
    """For each row of the query, the columns of the index with the largest products."""
    if not query.nnz or not index.nnz:
        return concatenate([]), np.empty(0, np.float32)
    found = sp_matmul_topn(csr_matrix(query), csr_matrix(index), top_n=most)
    rows = np.repeat(np.arange(first_row, first_row + query.shape[0], dtype=np.int32), np.diff(found.indptr))
    return Pairs(rows, found.indices[: len(rows)].astype(np.int32)), found.data[: len(rows)]
