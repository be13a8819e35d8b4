"""Nearest neighbours from FAISS, in a process of its own.

FAISS and torch each bundle OpenMP, and on macOS and Windows two copies in one process crash it.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from erl_core.domain.errors import ErlinkError

PROBES = 48
CHUNK = 8192


def search(a: NDArray, b: NDArray, k: int) -> Iterator[NDArray[np.int32]]:
    """The rows of the k nearest in B, for one chunk of A after another. The vectors never touch the disk."""
    command = [sys.executable, "-P", "-m", __name__, *map(str, (*b.shape, k))]
    with suppress(BrokenPipeError), subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        child.stdin.write(np.ascontiguousarray(b, np.float32).data)
        for start in range(0, len(a), CHUNK):
            chunk = np.ascontiguousarray(a[start : start + CHUNK], np.float32)
            child.stdin.write(len(chunk).to_bytes(4))
            child.stdin.write(chunk.data)
            child.stdin.flush()
            if len(found := child.stdout.read(4 * k * len(chunk))) < 4 * k * len(chunk):
                break
            yield np.frombuffer(found, np.int32).reshape(-1, k)
    if child.returncode:
        raise ErlinkError("The search for the nearest records stopped, most likely for lack of memory. Free some.")


def _serve(size: int, width: int, k: int) -> None:
    import faiss

    def vectors(count: int) -> NDArray:
        return np.frombuffer(sys.stdin.buffer.read(4 * count * width), np.float32).reshape(count, width)

    # FAISS wants at least 39 training vectors for each list.
    b, lists = vectors(size), max(1, min(int(2 * size**0.5), size // 39))
    index = faiss.index_factory(width, f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.train(b[np.random.default_rng(0).permutation(size)[: 50 * lists]])
    index.add(b)
    del b
    faiss.extract_index_ivf(index).nprobe = PROBES
    while count := int.from_bytes(sys.stdin.buffer.read(4)):
        sys.stdout.buffer.write(index.search(vectors(count), k)[1].astype(np.int32).tobytes())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
