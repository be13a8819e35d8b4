"""Work on every core. NumPy, SciPy, Arrow and RapidFuzz release the interpreter's lock, so threads suffice."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property
from operator import call
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 16

_alone = ContextVar("alone", default=False)


class cached(cached_property[T]):
    """Without the lock by which Python 3.11 lets only one instance of a class work out a property at a time."""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))


class Once:
    """Results by key, each worked out by the first thread that needs it."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def get(self, key: Hashable, work: Callable[..., R], *arguments: Any) -> R:
        if key not in self._results:
            with self._locks.setdefault(key, Lock()):
                if key not in self._results:
                    self._results[key] = work(*arguments)
        return self._results[key]


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, MOST_THREADS)


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results, in the order of the items."""
    if len(items := list(items)) < 2 or _alone.get():
        yield from map(work, items)
        return
    # Left to itself, BLAS would start threads of its own in each of these, and they would mostly wait for each other.
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(cores()) as pool:
        yield from pool.map(work, items)


def both(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    works: list[Callable[[], Any]] = [first, second]
    one, other = in_threads(call, works)
    return one, other


@contextmanager
def meanwhile(preparing: Callable[[], object]) -> Iterator[None]:
    """Fill caches on another core. A fault in that is met again, and raised, when they are needed."""
    with ThreadPoolExecutor(1) as pool:
        if not _alone.get():
            pool.submit(one_thread()(preparing))
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """For a few records, where starting threads would cost more than the work."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def chunks(size: int, most: int) -> list[slice]:
    """At least one slice, even of nothing."""
    return [slice(start, min(start + most, size)) for start in range(0, max(size, 1), most)]
