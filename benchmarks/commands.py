"""Whole commands, timed from outside."""

import contextlib
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The most that the process and its children held at once, sampled twenty times a second."""


def cost_of(*command: Path | str, environment: dict[str, str] | None = None) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=environment)
        family, looked = [process], started
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                if time.perf_counter() - looked > 1:  # Listing the children costs enough to disturb the timing.
                    family, looked = [process, *process.children(recursive=True)], time.perf_counter()
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
        seconds = time.perf_counter() - started
        output.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command[0]} ended with status {process.returncode}:\n{output.read()[-2000:]}")
    return Cost(seconds, peak / 2**20)
