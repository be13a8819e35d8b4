"""Starts a worker process, follows its progress, and says how it ended."""

import json
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_SLOTS = threading.Semaphore(2)
"""A job may use every core and much of the memory, so no more than two run at once."""

KILLED = (
    "The worker process was stopped before it finished, most often because the machine ran out of memory. "
    "Earlier results and all labels are untouched. Close other programs, or ask for fewer candidates, and try again."
)


@dataclass(frozen=True)
class Failure:
    message: str
    error: str
    trace: str = ""


class Supervisor:
    """One thread calls `run`. Any other may read the progress, or cancel."""

    def __init__(self, module: str, folder: Path) -> None:
        # -P keeps the server's working folder off the import path.
        self._command = [sys.executable, "-P", "-m", "erl_core.workspace.core.jobs.worker", module, str(folder)]
        self._process: subprocess.Popen[bytes] | None = None
        self._guard = threading.Lock()
        self._started = self._reported = time.monotonic()
        self.cancelled = False
        self.stage = "Waiting for other jobs to finish"
        self.done = 0.0
        self.figures: list[dict[str, Any]] = []
        """Each report that had figures, with its stage and share done."""

    @property
    def seconds_left(self) -> float | None:
        """At the pace so far. None until there is a pace to speak of."""
        spent = self._reported - self._started
        if self.done < 0.05 or spent < 2:
            return None
        until_next_report = time.monotonic() - self._reported
        left = spent * (1 - self.done) / self.done
        return max(left - until_next_report, left / 2)

    def run(self) -> Failure | None:
        """Wait for a turn, and then for the worker. None means that it succeeded."""
        while not _SLOTS.acquire(timeout=0.2):
            if self.cancelled:
                return Failure(KILLED, "Killed")
        try:
            return self._follow()
        finally:
            _SLOTS.release()

    def cancel(self) -> None:
        with self._guard:
            self.cancelled = True
            if self._process:
                self._process.kill()

    def note(self, stage: str, done: float, figures: dict[str, float]) -> None:
        self.stage, self.done, self._reported = stage, min(1.0, max(0.0, done)), time.monotonic()
        if figures:
            self.figures.append({"stage": stage, "done": self.done, **figures})

    def _follow(self) -> Failure | None:
        failure = Failure(KILLED, "Killed")
        with self._guard:
            if self.cancelled:
                return failure
            self.stage, self._started = "Starting", time.monotonic()
            # Not multiprocessing, which would run app.py again in the child.
            pipe = subprocess.PIPE
            self._process = process = subprocess.Popen(
                self._command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
        with process:
            # A worker that is killed may leave half a line.
            for report in (json.loads(line) for line in process.stdout or () if line.endswith(b"\n")):
                if "failure" in report:
                    failure = Failure(**report["failure"])
                else:
                    self.note(**report)
            return failure if process.wait() else None
