"""Progress on standard error: a bar in a terminal, and one line for each stage anywhere else."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from erl_core.workflows.progress_bars import terminal_bar

if TYPE_CHECKING:
    from erl_core.domain.stages import Progress

_CHECKING = 0.1


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        told: set[str] = set()

        def line(stage: str, done: float, **figures: float) -> None:
            # Bad input shows before any work is done, and its message should stand alone.
            if stage not in told and done > _CHECKING:
                told.add(stage)
                print(f"{done:4.0%} {stage}", file=sys.stderr, flush=True)

        yield line
        return

    with terminal_bar() as progress:
        yield progress
