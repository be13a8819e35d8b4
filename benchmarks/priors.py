"""Weights that saw no set of some origins, since only those give a fair figure for a set of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from corpora.catalogue import fold_of, weights_without
from erl_core.linkage.scoring.auto import network


@contextmanager
def without(name: str) -> Iterator[None]:
    """Runs in this process use weights that saw nothing of this set's origin. For a made-up set, those that ship."""
    chosen = network.shipped() if (fold := fold_of(name)) is None else network.Prior.load(weights_without(fold))
    with patch.object(network, "shipped", lambda: chosen):
        yield
