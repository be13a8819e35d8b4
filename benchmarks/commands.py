"""Whole commands, timed from outside."""

import contextlib
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The most that the process and its children held at once, sampled twenty times a second."""


def cost_of(*command: Path | str, environment: dict[str, str] | None = None) -> Cost:
    with tempfile.TemporaryFile("w+") as output, ThreadPoolExecutor(1) as watching:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=environment)
        peak = watching.submit(_peak, process)
        process.wait()
        seconds = time.perf_counter() - started
        output.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command[0]} ended with status {process.returncode}:\n{output.read()[-2000:]}")
    return Cost(seconds, peak.result() / 2**20)


def _peak(process: subprocess.Popen[bytes]) -> int:
    family, peak = list[psutil.Process](), 0
    for turn in count():
        if process.returncode is not None:
            break
        with contextlib.suppress(psutil.Error):
            if not turn % 20:  # Listing the children costs enough to disturb the timing.
                family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    return peak
