"""The largest products of sparse vectors. SciPy multiplies without the interpreter's lock, so threads can share it."""

import numpy as np
from scipy.sparse import csr_array

from erl_core.domain.stages import Floats, Pairs


def top_products(query: csr_array, index: csr_array, most: int) -> tuple[Pairs, Floats]:
    """For each row of the query, the columns of the index with the largest products, best first, and those products.

    No entry is negative. Of equal products, the first columns are taken.
    """
    columns = None
    if 100 * (index.indptr[query.indices + 1] - index.indptr[query.indices]).sum() < index.shape[1]:
        query, index, columns = _narrowed(query, index)
    found = query @ index
    places = np.flatnonzero(found.data >= np.repeat(_floors(found, most), np.diff(found.indptr)))
    a, b, products = found.indptr.searchsorted(places, "right") - 1, found.indices[places], found.data[places]
    order = np.lexsort((b, -products, a))
    order = order[np.arange(len(a)) - a.searchsorted(np.arange(query.shape[0]))[a] < most]
    b = b[order] if columns is None else columns[b[order]]
    return Pairs(a[order].astype(np.int32), b.astype(np.int32)), products[order]


def _narrowed(query: csr_array, index: csr_array) -> tuple[csr_array, csr_array, np.ndarray]:
    """Only the columns that the query can meet, since the product clears a slot for each."""
    met = index[query.indices]
    columns, places = np.unique(met.indices, return_inverse=True)
    asked = csr_array((query.data, np.arange(query.nnz), query.indptr), (query.shape[0], query.nnz))
    return asked, csr_array((met.data, places, met.indptr), (query.nnz, len(columns))), columns


def _floors(matrix: csr_array, most: int) -> Floats:
    """For each row, a value that at least so many entries reach, and seldom many more.

    A long row is cut into pieces. The best entries of different pieces are different entries.
    """
    pieces, sizes, result = 3 * max(most, 1), np.diff(matrix.indptr), np.zeros(matrix.shape[0], matrix.dtype)
    if (long := sizes > 2 * pieces).any():
        cuts = matrix.indptr[:-1][long, None] + sizes[long, None].astype(np.int64) * np.arange(pieces + 1) // pieces
        best = np.maximum.reduceat(matrix.data[: cuts[-1, -1]], cuts.ravel()[:-1])
        result[long] = np.sort(np.append(best, best[:1]).reshape(cuts.shape)[:, :-1], axis=1)[:, -most]
    return result
