"""The worker process: given the arguments MODULE and FOLDER, it calls the module's `work(task, progress)`.

It reports in lines of JSON on standard output, and never opens the database.
"""

import importlib
import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

import psutil

from erl_core.domain.errors import ErlinkError
from erl_core.domain.failures import message_for, trace_for_log


def main(module: str, folder: str) -> None:
    # Libraries get the null device for standard input and output: what they print could hold record values.
    lifeline, reports = os.dup(0), os.fdopen(os.dup(1), "w", buffering=1)
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    threading.Thread(target=_exit_with_server, args=(lifeline,), daemon=True).start()
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or max(10, process.nice()))

    writing = threading.Lock()

    def report(**content: Any) -> None:
        with writing:
            reports.write(json.dumps(content, default=float) + "\n")

    def progress(stage: str, done: float, **figures: float) -> None:
        report(stage=stage, done=done, figures=figures)

    try:
        # Imported late, because the threads that NumPy starts must inherit the low priority.
        from erl_core.workspace.core.jobs.task import Task

        importlib.import_module(module).work(Task.read(Path(folder)), progress)
    except Exception as error:
        trace = "" if isinstance(error, ErlinkError) else trace_for_log(error)
        report(failure={"message": message_for(error), "error": type(error).__name__, "trace": trace})
        os._exit(1)
    os._exit(0)


def _exit_with_server(lifeline: int) -> None:
    """The server never writes to this pipe, so the read returns only when the server is gone."""
    os.read(lifeline, 1)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
