"""Progress on standard error: a bar in a terminal, and one line for each stage anywhere else."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from erl_core.domain.stages import Progress


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        told: set[str] = set()

        def line(stage: str, done: float, **figures: float) -> None:
            if stage not in told:
                told.add(stage)
                print(f"{done:4.0%} {stage}", file=sys.stderr, flush=True)

        yield line
        return

    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    stage_column = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(*columns, stage_column, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda stage, done, **figures: bar.update(task, description=stage, completed=done)
