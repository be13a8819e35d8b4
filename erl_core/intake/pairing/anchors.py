"""A few pairs of records that plainly match, found before any columns are paired.

They show which columns hold the same thing: those that agree on these pairs more often than by chance. A record is
taken as a bag of words, whatever their columns.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from erl_core.domain.products import Holders, stacked
from erl_core.domain.stages import Pairs, Rows
from erl_core.intake.values.standard import Coded

TRIED = 1000
_MOST_RECORDS_OF_A_WORD = 300
_MOST_RECORDS_OF_ANY_WORD = 5000
_ENOUGH = 50
_LEAD = 1.5
"""A chance likeness has many rivals that are nearly as good. An anchor scores this many times its best rival..."""
_MOST = 0.6
"""...or else shares this much of all that its record says, as the members of a cluster do."""
_REPEATED = 5
"""A value that so many records hold is one fact, however many words it has."""


class Search:
    """Looks in B for a sample of A, through any choice of their columns. With one file, B is A.

    The `basis` of A's columns draws the sample, so that it stays the same when other columns are added.
    """

    def __init__(self, a: Sequence[Coded], b: Sequence[Coded], basis: Sequence[Coded]) -> None:
        self._one_file, self._b, self._size = a is b, b, len(b[0].codes)
        self.rows = _sample_rows(basis, a)
        cells = [column.values.take(column.codes[self.rows]) for column in a]
        vocabulary = words_in(pa.concat_arrays(cells))
        self._asked = []
        for column, values in zip(a, cells, strict=True):
            words = incidence(values, vocabulary)
            repeated = column.counts[column.codes[self.rows]] >= _REPEATED
            self._asked.append(sparse.csr_array(words / np.where(repeated, words.sum(1).clip(1), 1)[:, None]))
        self._holders, self._held = [], []
        for column in b:
            words = incidence(column.values, vocabulary)
            self._holders.append(words.T @ column.counts)
            rare = sparse.csr_array(words * (self._holders[-1] <= _MOST_RECORDS_OF_A_WORD))
            rare.eliminate_zeros()
            self._held.append(sparse.csr_array(rare[column.codes].T))

    def anchors(self, choices: Iterable[Sequence[int]], in_b: Sequence[int], *, close: bool = False) -> list[Pairs]:
        """The clear matches by each choice of A's columns. With `close`, a lead over all rivals is not enough."""
        holders = reduce(add, (self._holders[column] for column in in_b))
        weight = np.log1p(self._size / np.maximum(holders - self._one_file, 1)) * (holders <= _MOST_RECORDS_OF_A_WORD)
        held = reduce(add, (self._held[column] for column in in_b))[weight > 0].minimum(1)
        found = []
        for choice in choices:
            words = reduce(add, (self._asked[column] for column in choice), 0 * self._asked[0]).minimum(1)
            asked = sparse.csr_array(words * weight)[:, weight > 0]
            found.append(self._clear(sparse.coo_array(asked @ held), asked.sum(1), close))
        return found

    def _clear(self, scores: sparse.coo_array, own: np.ndarray, close: bool) -> Pairs:
        least = 1.01 * np.log1p(self._size)  # More than any one word can give.
        kept = (scores.data >= least / _LEAD) & ~(self._one_file & (self.rows[scores.row] == scores.col))
        asked, b, score = scores.row[kept], scores.col[kept], scores.data[kept].round(4)
        best, rival = np.zeros((2, len(self.rows)))
        np.maximum.at(best, asked, score)
        top = score == best[asked]
        np.maximum.at(rival, asked[~top], score[~top])
        leads = (best >= _LEAD * rival) & (np.bincount(asked[top], minlength=len(best)) == 1) & (not close)
        top &= ((best > least) & (leads | (best >= _MOST * own)))[asked]
        asked, b = asked[top], b[top]
        order = np.lexsort((_hashes(self._b, b), asked))
        first = order[np.unique(asked[order], return_index=True)[1]]
        a, b = self.rows[asked[first]].astype(np.int64), b[first].astype(np.int64)
        keys = a << 32 | b
        if self._one_file:  # Two records that find each other are one anchor.
            keys = keys[~np.isin(keys, b << 32 | a) | (_hashes(self._b, a) < _hashes(self._b, b))]
        return Pairs.from_keys(keys)


def are_few(clear: Pairs, a: Coded, b: Coded) -> bool:
    """Too few to learn from, for files of this size."""
    return len(clear) < min(_ENOUGH, min(len(a), len(b)) / 4)


def nearest(a: Sequence[Coded], b: Sequence[Coded]) -> Pairs:
    """For a sample of A, the record of B with the most alike words, however many rivals it has. Many are false."""
    rows, order = _sample_rows(a, a), np.argsort(_hashes(b, slice(None)), kind="stable")
    cells = [column.values.take(column.codes[rows]) for column in a]
    vocabulary = words_in(pa.concat_arrays(cells))
    asked = reduce(add, (incidence(values, vocabulary) for values in cells)).minimum(1)
    held = reduce(add, (incidence(column.values, vocabulary)[column.codes[order]] for column in b)).minimum(1)
    best = most_alike(asked, held, 1, 0.5)
    return Pairs(rows[best.a], order[best.b])


def most_alike(asked: sparse.csr_array, held: sparse.csr_array, most: int, least: float) -> Pairs:
    """For each row that is asked, so many that are held, with at least this cosine of their words."""
    holders = held.sum(0)
    used = (holders > 0) & (holders <= _MOST_RECORDS_OF_ANY_WORD)
    weighted = (sparse.csr_array(side[:, used] * np.log1p(held.shape[0] / holders[used])) for side in (asked, held))
    left, right = (sparse.csr_array(side / np.sqrt(side.power(2).sum(1)).clip(1e-9)[:, None]) for side in weighted)
    pairs, cosines = Holders.of(right).top_products(left, most)
    return pairs[cosines > least]


def words_in(values: pa.Array) -> pa.Array:
    return pc.unique(_words(values)[0])


def _sample_rows(basis: Sequence[Coded], columns: Sequence[Coded]) -> Rows:
    """Records chosen by a hash of their values, so that the order of rows and columns plays no part.

    Those that differ in the basis come first, and then as many of their likes as there is room for.
    """
    hashes = _hashes(basis, slice(None))
    distinct = pd.unique(hashes)
    last = min(TRIED, len(distinct)) - 1
    rows = np.flatnonzero(hashes <= np.partition(distinct, last)[last])
    table = pd.DataFrame({"basis": hashes[rows], "whole": _hashes(columns, rows)}, index=rows)
    table = table.drop_duplicates().sort_values(["basis", "whole"])
    return table.index.to_numpy()[np.argsort(table.groupby("basis").cumcount().to_numpy(), kind="stable")[:TRIED]]


def _hashes(columns: Sequence[Coded], rows: Rows | slice) -> np.ndarray:
    def mixed(column: Coded) -> np.ndarray:
        spread = (column.codes[rows].astype(np.uint64) + np.uint64(len(column.values) << 32)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        return (spread ^ spread >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)

    return reduce(add, map(mixed, columns))


def _words(values: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Every word, and the position of the value that it came from."""
    lists = pc.ascii_split_whitespace(values, max_splits=40)
    words = pc.ascii_trim(pc.list_flatten(lists), ",.;:()[]\"'/!?-")
    filled = pc.not_equal(words, "")
    return words.filter(filled), pc.list_parent_indices(lists).filter(filled)


def incidence(values: pa.Array, vocabulary: pa.Array) -> sparse.csr_array:
    def part(rows: slice) -> sparse.csr_array:
        words, owners = _words(some := values[rows])
        found = pc.index_in(words, vocabulary)
        places = owners.filter(found.is_valid()).to_numpy(), found.drop_null().to_numpy()
        return sparse.csr_array((np.ones(len(places[0])), places), shape=(len(some), len(vocabulary) + 1)).minimum(1)

    return stacked(part, len(values), values.nbytes)
