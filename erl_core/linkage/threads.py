"""Work on every core. NumPy, SciPy, Arrow and RapidFuzz release the interpreter's lock, so threads suffice."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 16


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, MOST_THREADS)


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results, in the order of the items."""
    with ThreadPoolExecutor(cores()) as pool:
        yield from pool.map(work, items)


def chunks(size: int, most: int) -> list[slice]:
    """At least one slice, even of nothing."""
    return [slice(start, min(start + most, size)) for start in range(0, max(size, 1), most)]
