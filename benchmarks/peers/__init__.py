"""erlink beside Splink, GoldenMatch and bib-dedupe on public sets, without labels. A peer's results are kept."""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.outcome import OUT, Outcome
from benchmarks.peers.environments import BIB_DEDUPE, GOLDENMATCH, SPLINK_BY_SET
from benchmarks.peers.scoring import best_f1, rates_at
from benchmarks.peers.sets import CITATIONS, SETS, paired
from corpora.catalogue import DATA
from corpora.tasks import Task

FOLDER = OUT / "peers"
PEERS = {peer.name: peer for peer in (SPLINK_BY_SET, GOLDENMATCH, BIB_DEDUPE)}
TOOLS = ("erlink", *PEERS)


def attempt(command: list[Path | str], out: Path, limit: int, environment: dict[str, str]) -> dict[str, Any]:
    """The CPU seconds of a whole command, and why it failed if it did. What it prints is kept beside `out`."""
    before = os.times()
    with out.with_suffix(".log").open("w") as log:
        status = subprocess.run(
            [*command, out],
            stdout=log,
            stderr=log,
            env=environment,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1)),
        ).returncode
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    failure = {0: "", -signal.SIGXCPU: f"over {limit} s"}.get(status, "failed")
    return {"cpu_seconds": round(seconds, 1), "failure": failure}


def attempted(tool: str, name: str, task: Task, out: Path, limit: int) -> dict[str, Any]:
    if tool == "erlink":
        command = [sys.executable, "-m", "benchmarks.peers.erlink_sets", DATA / name]
        return attempt(command, out, limit, dict(os.environ))
    for side, table in zip("ab", paired(name, task), strict=False):
        table.to_csv(out.with_name(f"{side}.csv"), index=False)
    # A peer sees none of the user's keys or settings, so nothing can turn on a hosted model.
    return attempt([*PEERS[tool].command(), out.parent], out, limit, {"HOME": str(out.parent)})


def compared(name: str, options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    task = Task.read(DATA / name)
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    for tool in options.tools:
        if tool == BIB_DEDUPE.name and name not in CITATIONS:
            continue
        out, kept = FOLDER / name / f"{tool}.csv", FOLDER / name / f"{tool}.json"
        if tool in options.again or not kept.exists():
            kept.write_text(json.dumps(attempted(tool, name, task, out, options.limit)))
        row = {"set": name, "files": len(task.tables), "tool": tool} | json.loads(kept.read_text())
        yield row if row["failure"] else row | figures(tool, pd.read_csv(out, dtype={"a_id": str, "b_id": str}), task)


def figures(tool: str, pairs: pd.DataFrame, task: Task) -> dict[str, float]:
    """Splink is given the better of its stages, and of the two cuts in its manual: even odds, and 0.95."""
    if tool != SPLINK_BY_SET.name:
        return rates_at(pairs, task, 0)
    stages = [stage for _, stage in pairs.groupby("stage")]
    usual = max((rates_at(stage, task, cut) for stage in stages for cut in (0.5, 0.95)), key=lambda rates: rates["f1"])
    return usual | {"best_f1": max(best_f1(stage, task) for stage in stages)}


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks peers", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS, metavar="SET")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    again = "the tools whose kept results are made again; by default, erlink"
    parser.add_argument("--again", nargs="*", choices=TOOLS, default=["erlink"], help=again)
    parser.add_argument("--limit", type=int, default=300, help="CPU seconds for one tool on one set")
    options = parser.parse_args(arguments)
    rows = [row for name in options.sets for row in compared(name, options)]
    return Outcome([pd.DataFrame(rows)], {"tasks": rows})
