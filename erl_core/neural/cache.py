"""Remembers what one version of a model gave for each text."""

import hashlib
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, Rows

CHUNK = 16_384
"""Texts between writes, so that a cancelled job keeps most of its work."""

Part: TypeAlias = Path | np.ndarray


class Cache:
    """Vectors by a hash of their text, in memory and, given a folder, on disk.

    The texts are not stored, but an embedding reveals much of its text: the folder is as sensitive as the records.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._parts: list[tuple[pd.Index, Part]] = []
        for path in sorted(folder.glob("*.npy")) if folder else []:
            self._add(path)

    def vectors(self, texts: Sequence[str], compute: Callable[[Rows, float, float], Floats]) -> Floats:
        """One row for each text. `compute` gets the positions of new texts, and the shares done before and after."""
        keys = np.array([hashlib.blake2b(text.encode(), digest_size=16).hexdigest() for text in texts], dtype=object)
        codes, keys = pd.factorize(keys)
        wanted = pd.Index(keys, dtype=object)
        new = np.ones(len(keys), dtype=bool)
        for known, _ in self._parts:
            found = wanted.get_indexer(known)
            new[found[found >= 0]] = False
        first = np.unique(codes, return_index=True)[1]
        missing = np.flatnonzero(new)
        for start in range(0, len(missing), CHUNK):
            chunk = missing[start : start + CHUNK]
            self._store(keys[chunk], compute(first[chunk], start / len(missing), (start + len(chunk)) / len(missing)))
        width = _opened(self._parts[0][1])["vector"].shape[1] if self._parts else 1
        result = np.empty((len(keys), width), dtype=np.float32)
        for known, part in self._parts:
            found = wanted.get_indexer(known)
            result[found[found >= 0]] = _opened(part)["vector"][found >= 0]
        return result if len(keys) == len(texts) else result[codes]

    def _add(self, part: Part) -> None:
        self._parts.append((pd.Index(_opened(part)["key"].astype(str), dtype=object), part))

    def _store(self, keys: np.ndarray, vectors: Floats) -> None:
        part = np.empty(len(keys), dtype=[("key", "S32"), ("vector", np.float32, (vectors.shape[1],))])
        part["key"], part["vector"] = keys, vectors
        if self._folder:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._folder / f"{uuid.uuid4().hex}.draft"
            with draft.open("wb") as file:
                np.save(file, part)
            self._add(draft.replace(draft.with_suffix(".npy")))
        else:
            self._add(part)


def _opened(part: Part) -> np.ndarray:
    """For one use only. A mapped file stays open, and macOS lets a process hold only 256."""
    return np.load(part, mmap_mode="r") if isinstance(part, Path) else part
