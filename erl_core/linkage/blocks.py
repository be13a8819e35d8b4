"""Array operations on pairs that are grouped by record."""

from collections.abc import Sequence

import numpy as np

from erl_core.domain.stages import Floats, Pairs, Rows


def distinct(numbers: np.ndarray) -> np.ndarray:
    """Sorted. `np.unique` takes many times as long."""
    numbers = np.sort(numbers)
    return numbers[np.append(True, numbers[1:] != numbers[:-1])[: len(numbers)]]


def firsts(pairs: Pairs) -> Rows:
    """For each pair, the position where it first occurs."""
    order = np.argsort(keys := pairs.keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    result = np.empty_like(order)
    result[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
    return result


def place_in_group(sorted_rows: Rows) -> Rows:
    """0 for the first of each run of equal rows, 1 for the second, and so on."""
    index = np.arange(len(sorted_rows), dtype=np.int32)
    starts = index * np.append(False, sorted_rows[1:] != sorted_rows[:-1])[: len(index)]
    index -= np.maximum.accumulate(starts, out=starts)
    return index


def best_first(rows: Rows, score: Floats) -> Rows:
    """The order that sorts by row and then by falling score. Ties keep their order."""
    bits = (score.astype(np.float32) + np.float32(0)).view(np.uint32)
    bits ^= ((bits >> 31) - 1) >> 1  # Floats as falling integers, so that one sort does for lexsort's two.
    keys = rows.astype(np.int64)
    keys <<= 32
    keys |= bits
    return np.argsort(keys, kind="stable")


def ranks(rows: Rows, score: Floats) -> Rows:
    """Each pair's place among its record's pairs; 0 is the highest score."""
    order = best_first(rows, score)
    result = np.empty(len(rows), dtype=np.int32)
    result[order] = place_in_group(rows[order])
    return result


def keep_best(pairs: Pairs, score: Floats, k: int) -> Pairs:
    """The k best pairs of each A record, as a block."""
    ordered = pairs[best_first(pairs.a, score)]
    return ordered[place_in_group(ordered.a) < k]


def concatenate(parts: Sequence[Pairs]) -> Pairs:
    none = np.empty(0, dtype=np.int32)
    return Pairs(np.concatenate([none, *(p.a for p in parts)]), np.concatenate([none, *(p.b for p in parts)]))


def interleave(parts: Sequence[Pairs], k: int) -> Pairs:
    """Blocks of k that take each blocker's first candidate, then each one's second, without repeats."""
    if len(parts) == 1:
        return parts[0][place_in_group(parts[0].a) < k]
    pairs = concatenate(parts)
    place = np.concatenate([place_in_group(part.a) for part in parts])
    pairs = pairs[best_first(pairs.a, -place.astype(np.float32))]
    pairs = pairs[firsts(pairs) == np.arange(len(pairs))]
    return pairs[place_in_group(pairs.a) < k]


def best_rival(rows: Rows, score: Floats, default: float) -> Floats:
    """For each pair, the highest score among its record's other pairs."""
    score = score.astype(float)
    first, second = np.full((2, int(rows.max(initial=0)) + 1), -np.inf)
    np.maximum.at(first, rows, score)
    best = score == first[rows]
    np.maximum.at(second, rows[~best], score[~best])
    alone = np.bincount(rows, minlength=1) == 1
    second = np.where(np.bincount(rows, best, 1) > 1, first, np.where(alone, default, second))
    return np.where(best, second[rows], first[rows])


def equal_keys(a_keys: Rows, b_keys: Rows, most: int) -> Pairs:
    """Rows with the same key, at most so many for each A row. A negative key meets nothing."""
    order = np.argsort(b_keys, kind="stable")
    start, end = (np.searchsorted(b_keys[order], a_keys, side) for side in ("left", "right"))
    a = np.repeat(np.arange(len(a_keys), dtype=np.int32), np.minimum(end - start, most) * (a_keys >= 0))
    return Pairs(a, order[start[a] + place_in_group(a)].astype(np.int32))


def both_ways(pairs: Pairs) -> tuple[Pairs, Rows]:
    """Within one file: every pair from both ends, and the position in `pairs` that each came from."""
    doubled = concatenate([pairs, Pairs(pairs.b, pairs.a)])
    first = np.flatnonzero(firsts(doubled) == np.arange(len(doubled)))
    first = first[np.argsort(doubled.a[first], kind="stable")]
    return doubled[first], first % max(len(pairs), 1)


def back_of(pairs: Pairs) -> Rows:
    """Of pairs that are all listed from both ends: for each, the position of the same pair from its other end."""
    result = np.empty(len(pairs), np.intp)
    result[np.argsort(Pairs(pairs.b, pairs.a).keys)] = np.argsort(pairs.keys)
    return result
