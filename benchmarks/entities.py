"""Entities over many sources: their accuracy without labels, how their ids last, and what five sources cost."""

import argparse
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

import erl_core
from benchmarks.commands import cost_of
from benchmarks.lasting_ids import kept_after_adding
from benchmarks.made.people import registers
from benchmarks.outcome import Outcome
from benchmarks.priors import without
from benchmarks.sets import DATA, MADE
from erl_core.evaluation.clusters import ClusterRates

Row = dict[str, Any]
SETS = {
    "musicbrainz": (DATA / "musicbrainz", ("s1", "s2", "s3", "s4", "s5")),
    "registry": (DATA.parent / "cases" / "registry", ("s1", "s2")),
}
"""Each set's folder and its unique sources."""


def accuracy(options: argparse.Namespace) -> Iterator[Row]:
    for name in options.sets:
        folder, unique = SETS[name]
        with without(name):
            table = erl_core.unify(sorted(folder.glob("s*.csv")), unique=unique).table
        rates = erl_core.evaluate(table, folder / "entities.csv")
        assert isinstance(rates, ClusterRates)
        doubled = table[table["source"].isin(unique)].duplicated(["source", "entity_id"]).sum()
        yield {"set": name, **vars(rates), "two_of_a_unique_source": int(doubled)}


def ids(options: argparse.Namespace) -> Iterator[Row]:
    for name in options.sets:
        folder, unique = SETS[name]
        for last in (files := sorted(folder.glob("s*.csv"))):
            yield {"set": name, **kept_after_adding(last, files, unique, folder / "entities.csv")}


def speed(options: argparse.Namespace) -> Iterator[Row]:
    """The same number of records, as two sources and as five. The first row is `erlink link`, for comparison."""
    for command, count in (("link", 2), ("unify", 2), ("unify", 5)):
        files = _made(count, options.records // count)
        unique = [word for file in files for word in ("--unique", file) if command == "unify" and options.unique]
        before = psutil.Process().cpu_times()
        with tempfile.TemporaryDirectory() as folder:
            cost = cost_of(sys.executable, "-m", "erl_core", command, *files, *unique, "--out", Path(folder, "out.csv"))
        after = psutil.Process().cpu_times()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        yield {"command": command, "sources": count, "each": options.records // count, **vars(cost), "cpu_seconds": cpu}


def _made(count: int, size: int) -> list[Path]:
    files = [MADE / f"registers-{count}-{size}" / f"s{number + 1}.csv" for number in range(count)]
    if not files[-1].exists():
        files[0].parent.mkdir(parents=True, exist_ok=True)
        for file, table in zip(files, registers(random.Random(42), count, size), strict=True):
            table.to_csv(file, index=False)
    return files


PARTS = {"accuracy": accuracy, "ids": ids, "speed": speed}


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks entities", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--records", type=int, default=1_000_000, help="in all sources together")
    parser.add_argument("--unique", action=argparse.BooleanOptionalAction, default=True, help="say that each is")
    options = parser.parse_args(arguments)
    tables = {part: pd.DataFrame(PARTS[part](options)) for part in options.parts}
    return Outcome(list(tables.values()), {part: table.to_dict("records") for part, table in tables.items()})
