"""The largest products of sparse vectors. SciPy multiplies without the interpreter's lock, so threads can share it."""

import numpy as np
from scipy.sparse import csr_array

from erl_core.domain.stages import Floats, Pairs

_PRODUCT_BITS = 26
"""Products are told apart to five digits."""


def top_products(query: csr_array, index: csr_array, most: int) -> tuple[Pairs, Floats]:
    """For each row of the query, the columns of the index with the largest products, best first, and those products.

    No entry is negative. Of equal products, the last columns come first, as stored models expect.
    """
    columns = None
    if 100 * (index.indptr[query.indices + 1] - index.indptr[query.indices]).sum() < index.shape[1]:
        query, index, columns = _narrowed(query, index)
    found = query @ index
    places = np.flatnonzero(found.data >= np.repeat(_floors(found, most), np.diff(found.indptr)))
    sizes = np.diff(places.searchsorted(found.indptr))
    # The row, the product's falling bits and the column make one number, so one plain sort does for lexsort's three.
    low, last = index.shape[1].bit_length(), index.shape[1] - 1
    width = min(_PRODUCT_BITS, 63 - len(sizes).bit_length() - low)
    falling = ~found.data.take(places).astype(np.float32).view(np.uint32) << 1 >> 32 - width
    packed = np.sort(
        (np.repeat(np.arange(len(sizes)) << width, sizes) | falling) << low | last - found.indices.take(places)
    )
    taken = np.minimum(sizes, most)
    packed = packed.take(np.repeat(np.cumsum(sizes - taken) - (sizes - taken), taken) + np.arange(taken.sum()))
    b, rising = last - (packed & (1 << low) - 1), ~(packed >> low) & (1 << width) - 1
    pairs = Pairs((packed >> low + width).astype(np.int32), (b if columns is None else columns[b]).astype(np.int32))
    return pairs, (rising << 31 - width).astype(np.uint32).view(np.float32)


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
