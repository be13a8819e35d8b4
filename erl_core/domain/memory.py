"""How much memory a run may take, and how to waste less of it."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

from erl_core.domain.errors import InputError

GIVEN = "ERLINK_MEMORY_GB"
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_MALLOC = {-8: 1, -3: 32 << 20, -1: 128 << 20}
"""M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD: one heap, which keeps a little room for the next arrays."""


def share_one_heap() -> None:
    """glibc would keep a heap for each thread, with spare room that no other can use. Only for our own processes."""
    if sys.platform == "linux":
        with suppress(AttributeError):
            for option in _MALLOC.items():
                ctypes.CDLL(None).mallopt(*option)


def release_spare() -> None:
    """Arrow and glibc each keep room that the other cannot use, nor can a very large array."""
    import pyarrow

    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux":
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)


def usable_megabytes() -> float:
    """What this process holds and what is free, within the limits of its container and of `ulimit`."""
    if given := os.environ.get(GIVEN):
        try:
            return 1000 * float(given)
        except ValueError:
            raise InputError(f"{GIVEN} is “{given}”. Set it to a number of gigabytes, such as 16.") from None
    import psutil

    limits = [psutil.virtual_memory().available + psutil.swap_memory().free + psutil.Process().memory_info().rss]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # Without a limit, the file is missing or says "max".
            limits.append(int(Path(path).read_text()))
    if sys.platform == "linux":
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0) / 1e6
