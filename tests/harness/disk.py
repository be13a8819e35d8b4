"""A disk without room, as one process sees it."""

from contextlib import contextmanager

import psutil


@contextmanager
def no_room(pid=None, beyond=0):
    """The kernel refuses every write of this process past the first bytes of a file."""
    process = psutil.Process(pid)
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (beyond, before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, before)
