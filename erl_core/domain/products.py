"""Sparse vectors and their largest products. SciPy works without the interpreter's lock, so threads can share it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.domain.threads import chunks, in_threads

_PRODUCT_BITS = 26
"""Products are told apart to five digits."""
_BAND, _MOST_BANDS = 65_536, 16
"""The sums for so many vectors fit in the processor's cache, which more than halves the time."""


def stacked(part: Callable[[slice], csr_array], size: int, entries: int) -> csr_array:
    """A matrix of so many rows and about so many entries, made in parts on every core."""
    first, *others = in_threads(part, chunks(size, 1 + 700_000 * size // (entries + 1)))
    return vstack([first, *others], format="csr") if others else first


@dataclass(frozen=True, eq=False)
class Holders:
    """Vectors, laid out by term. No entry is negative."""

    matrix: csr_array
    """A row for each term and each band of vectors, and a column for each place in a band."""
    bands: int
    counts: Rows
    """How many vectors hold each term."""

    @classmethod
    def of(cls, vectors: csr_array) -> Self:
        size, terms = vectors.shape
        width = max(min(size, _BAND), -(-size // _MOST_BANDS), 1)
        by_term, bands = vectors.T.tocsr(), chunks(size, width)
        sizes = np.zeros((len(bands), terms), np.int64)
        for own, rows in zip(sizes, bands, strict=True):
            np.add.at(own, vectors.indices[vectors.indptr[rows.start] : vectors.indptr[rows.stop]], 1)
        starts = np.append(0, sizes.T).cumsum(dtype=by_term.indptr.dtype)
        by_term.indices %= width
        matrix = csr_array((by_term.data, by_term.indices, starts), (sizes.size, width))
        return cls(matrix, len(bands), np.diff(by_term.indptr))

    def top_products(self, query: csr_array, most: int) -> tuple[Pairs, Floats]:
        """For each row of the query, the vectors with the largest products, best first, and those products.

        Of equal products, the last vectors come first, as stored models expect.
        """
        a, b, products = self._likely(query, most)
        sizes = np.bincount(a, minlength=query.shape[0])
        # The row, the product's falling bits and the vector make one number, so one sort does for lexsort's three.
        last = self.bands * self.matrix.shape[1]
        low = last.bit_length()
        width = min(_PRODUCT_BITS, 63 - len(sizes).bit_length() - low)
        falling = ~products.astype(np.float32).view(np.uint32) << 1 >> 32 - width
        packed = np.sort((a << width | falling) << low | last - b)
        taken = np.minimum(sizes, most)
        packed = packed.take(np.repeat(np.cumsum(sizes - taken) - (sizes - taken), taken) + np.arange(taken.sum()))
        b, rising = last - (packed & (1 << low) - 1), ~(packed >> low) & (1 << width) - 1
        pairs = Pairs((packed >> low + width).astype(np.int32), b.astype(np.int32))
        return pairs, (rising << 31 - width).astype(np.uint32).view(np.float32)

    def _likely(self, query: csr_array, most: int) -> tuple[Rows, Rows, Floats]:
        """Rows, vectors and their products, among which are each row's largest."""
        (row, band), width = np.divmod(np.arange(query.shape[0] * self.bands), self.bands), self.matrix.shape[1]
        asked, index, columns = query[row], self.matrix, None
        terms = asked.indices * self.bands + np.repeat(band.astype(np.int32), np.diff(asked.indptr))
        asked = csr_array((asked.data, terms, asked.indptr), (len(row), index.shape[0]))
        if 100 * self.counts[query.indices].sum() < width:
            asked, index, columns = _narrowed(asked, index)
        found = asked @ index
        starts = found.indptr[:: self.bands]
        places = np.flatnonzero(found.data >= np.repeat(_floors(found.data, starts, most), np.diff(starts)))
        sizes, place = np.diff(places.searchsorted(found.indptr)), found.indices.take(places)
        b = np.repeat(band * width, sizes) + (place if columns is None else columns[place])
        return np.repeat(row, sizes), b, found.data.take(places)


def _narrowed(query: csr_array, index: csr_array) -> tuple[csr_array, csr_array, np.ndarray]:
    """Only the columns that the query can meet, since the product clears a slot for each."""
    met = index[query.indices]
    columns, places = np.unique(met.indices, return_inverse=True)
    asked = csr_array((query.data, np.arange(query.nnz), query.indptr), (query.shape[0], query.nnz))
    return asked, csr_array((met.data, places, met.indptr), (query.nnz, len(columns))), columns


def _floors(values: Floats, starts: Rows, most: int) -> Floats:
    """For each row, a value that at least so many entries reach, and seldom many more.

    A long row is cut into pieces. The best entries of different pieces are different entries.
    """
    pieces, sizes, result = 3 * max(most, 1), np.diff(starts), np.zeros(len(starts) - 1, values.dtype)
    if (long := sizes > 2 * pieces).any():
        cuts = starts[:-1][long, None] + sizes[long, None].astype(np.int64) * np.arange(pieces + 1) // pieces
        best = np.maximum.reduceat(values[: cuts[-1, -1]], cuts.ravel()[:-1])
        result[long] = np.sort(np.append(best, best[:1]).reshape(cuts.shape)[:, :-1], axis=1)[:, -most]
    return result
