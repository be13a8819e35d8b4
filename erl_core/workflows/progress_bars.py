"""A bar for long work, in a terminal or a notebook. It goes when the work ends."""

import html
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from erl_core.domain.stages import Progress

PATIENCE, REDRAW = 1.0, 0.2
"""The seconds before a notebook shows a bar, and between two drawings of it."""


def watched() -> AbstractContextManager["Progress"]:
    """A bar wherever a person can see one, and nothing in a pipe."""
    from erl_core.domain.stages import silent

    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _notebook_bar()
    return terminal_bar() if sys.stderr and sys.stderr.isatty() else nullcontext(silent)


@contextmanager
def terminal_bar() -> Iterator["Progress"]:
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    stage_column = progress.TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with progress.Progress(*columns, stage_column, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda stage, done, **figures: bar.update(task, description=stage, completed=done)


@contextmanager
def _notebook_bar() -> Iterator["Progress"]:
    """Plain HTML, since the bars of rich and tqdm need ipywidgets."""
    handle: Any = None
    due = time.monotonic() + PATIENCE

    def draw(stage: str, done: float, **figures: float) -> None:
        nonlocal handle, due
        if time.monotonic() < due:
            return
        due = time.monotonic() + REDRAW
        bar = {"text/html": f'<progress value="{done:.3f}"></progress> {done:.0%} {html.escape(stage)}'}
        if handle:
            handle.update(bar, raw=True)
        else:
            handle = sys.modules["IPython"].display.display(bar, raw=True, display_id=True)

    try:
        yield draw
    finally:
        if handle:
            handle.update({"text/html": "", "text/plain": ""}, raw=True)
