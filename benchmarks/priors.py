"""Priors that saw no public set of one family, since only those give a fair figure for a set of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from erl_core.linkage.scoring.auto import prior

HELD_OUT = Path(__file__).with_name("held_out")


@contextmanager
def without(family: str | None) -> Iterator[None]:
    """Runs in this process use the prior that was trained without the family. None is the prior that ships."""
    chosen = prior.shipped() if family is None else prior.Prior.load(HELD_OUT / f"{family}.npz")
    with patch.object(prior, "shipped", lambda: chosen):
        yield
