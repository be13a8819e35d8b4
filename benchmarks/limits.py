"""Times `erlink link` on a file past each limit, in a process that may use 2 GB of memory. Needs Linux."""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.outcome import Outcome
from tests.harness.oversized import CASES
from tests.harness.server import ERLINK

MEMORY = 2 * 10**9


def run(arguments: list[str]) -> Outcome:
    argparse.ArgumentParser(prog="python -m benchmarks limits", description=__doc__).parse_args(arguments)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        for write, message in CASES.items():
            write(path)
            started, used = time.monotonic(), _cpu_seconds()
            command = [*ERLINK, "link", path, path, "--out", Path(folder, "links.csv")]
            done = subprocess.run(command, capture_output=True, text=True, preexec_fn=_cap_memory)
            refused = done.returncode == 2 and message in done.stderr
            rows.append((write.__name__.replace("_", " "), refused, time.monotonic() - started, _cpu_seconds() - used))
    table = pd.DataFrame(rows, columns=["input", "refused", "seconds", "cpu_seconds"])
    figures = {"inputs": len(table), "refused": int(table["refused"].sum()), "most_seconds": table["seconds"].max()}
    return Outcome([table], figures)


def _cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
