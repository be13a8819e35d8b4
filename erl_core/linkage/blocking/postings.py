"""Postings: sorted keys with a B row in their low bits. Sorting packed numbers does nearly all the work."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from erl_core.domain.stages import Mask, Pairs, Rows
from erl_core.linkage.terms.cutting import Hashes

MET_AT_ONCE = 2_000
"""The postings that so many A rows meet still fit in the processor's cache."""
_ROW_BITS, _WEIGHT_BITS = 30, 22
"""Of 64 bits, these hold a B row and a sum of weights, and the rest an A row."""
_UNIQUE = 2**12
"""The weight of a key that one B row holds."""


def posted(keys: Hashes, made: Mask) -> Hashes:
    """The keys have a column for each B row."""
    return np.sort(_with_rows(keys, _low_bits(keys.shape[1]))[made])


def stretches(postings: Sequence[Hashes], size: int, keys: Hashes, made: Mask) -> tuple[Rows, Rows]:
    """Where each key starts in the postings of its row of keys, and how many of the `size` B rows hold it."""
    low = _low_bits(max(size, keys.shape[1]))
    ordered = np.sort(_with_rows(keys, low), axis=1)  # In order, they are found several times as fast.
    places = (ordered & low).view(np.int64) + np.arange(len(keys))[:, None] * keys.shape[1]
    first, end = np.empty((2, *keys.shape), np.int32)
    first.ravel()[places], end.ravel()[places] = zip(
        *map(_stretch, postings, ordered & ~low, ordered | low), strict=True
    )
    return first, (end - first) * made


def _stretch(postings: Hashes, least: Hashes, most: Hashes) -> tuple[Rows, Rows]:
    """Most keys have one holder or none, which the first two postings show without a search for the end."""
    first = postings.searchsorted(least)
    if len(first) < MET_AT_ONCE or not len(postings):
        return first, postings.searchsorted(most)
    end = first + ((postings.take(first, mode="clip") <= most) & (first < len(postings)))
    longer = np.flatnonzero(postings.take(end, mode="clip") <= most)
    end[longer] = postings.searchsorted(most[longer])
    return first, end


def heaviest(postings: Sequence[Hashes], size: int, first: Rows, holders: Rows, taken: Rows, most: int) -> Pairs:
    """For each A row, the B rows with the most weight of shared keys. Of each stretch, so many are `taken`.

    Of equal rows the last come first, as stored models expect.
    """
    used, weights, rows = np.flatnonzero(taken), (1 << _WEIGHT_BITS) - 1, (1 << _ROW_BITS) - 1
    counts, width = taken.take(used), taken.shape[1]
    starts = np.append(0, np.cumsum(counts))
    places = np.repeat(first.take(used) - starts[:-1], counts) + np.arange(starts[-1])
    parts = pairwise(starts[used.searchsorted(np.arange(len(postings) + 1) * width)].tolist())
    met = np.concatenate([own.take(places[start:stop]) for own, (start, stop) in zip(postings, parts, strict=True)])
    met = (met & _low_bits(size)) << _WEIGHT_BITS
    met |= np.repeat((used % width << _ROW_BITS + _WEIGHT_BITS | _UNIQUE // holders.take(used)).view(np.uint64), counts)
    met.sort()
    pairs = met >> _WEIGHT_BITS
    last = np.flatnonzero(np.append(pairs[1:] != pairs[:-1], True)[: len(met)])
    pairs, totals = pairs.take(last), np.diff(np.cumsum(met & weights).take(last), prepend=np.uint64(0))
    ranked = (pairs >> _ROW_BITS << _WEIGHT_BITS | weights - np.minimum(totals, weights)) << _ROW_BITS | ~pairs & rows
    ranked.sort()
    a = (ranked >> _ROW_BITS + _WEIGHT_BITS).astype(np.int32)
    kept = np.flatnonzero(np.append(np.ones(most, bool), a[most:] != a[:-most])[: len(a)])
    return Pairs(a.take(kept), (~ranked.take(kept) & rows).astype(np.int32))


def _with_rows(keys: Hashes, low: np.uint64) -> Hashes:
    return keys & ~low | np.arange(keys.shape[1], dtype=np.uint64)


def _low_bits(rows: int) -> np.uint64:
    return np.uint64((1 << rows.bit_length()) - 1)
