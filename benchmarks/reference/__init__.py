"""The published table of the reference workflow beside ours, with auto as the last row.

On a CPU this takes hours. Every trial is saved under benchmarks/out, so stop it at will and run it again to go on.
"""

import argparse
import json
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import priors, sets
from benchmarks.outcome import OUT, Outcome
from benchmarks.reference import claims
from benchmarks.reference.published import ABT, FIELDS, FLOORS, ROWS, Row
from erl_core.domain.experiments import Trial
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.intake.records import load_records
from erl_core.linkage.scoring.auto.method import usual_k
from erl_core.neural.encoders import on_cpu
from erl_core.workflows.experiments.tables import summarise
from erl_core.workflows.experiments.trials import Bench

FOLDER = OUT / "reference"
FLOOR = Trial(kind="floor", method="cosine-mec")


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks reference", description=__doc__)
    parser.add_argument("--report", action="store_true", help="run nothing, and show what has been saved")
    parser.add_argument(
        "--only", metavar="TEXT", nargs="+", default=[""], help='run the rows whose "SET TITLE" has this'
    )
    parser.add_argument("--all", action="store_true", help="run what a GPU runs: every published row, three seeds")
    options = parser.parse_args(arguments)

    benches = {name: _bench(name, FIELDS[name], FOLDER) for name in FIELDS}
    # Unlike the published methods, auto changes from one version to the next, so it is run afresh.
    autos = {name: _bench(name, (), FOLDER / "auto" / name) for name in FIELDS}
    auto_rows = [Row(name, "auto", Trial(method="auto", k=usual_k(autos[name].settings)), 1) for name in FIELDS]
    rows = [*ROWS, *auto_rows]

    def bench(row: Row) -> Bench:
        return (autos if row.title == "auto" else benches)[row.set]

    if not options.report:
        chosen = [row for row in rows if any(text in f"{row.set} {row.title}" for text in options.only)]
        for name in {row.set for row in chosen if row.title == "auto"}:
            shutil.rmtree(FOLDER / "auto" / name, ignore_errors=True)
        for name in sorted({row.set for row in chosen}):
            benches[name].run(FLOOR)
        for row, seed in _work(chosen, gpu=options.all or not on_cpu()):
            print(f"{time.strftime('%X')} {row.set}: {row.title}, seed {seed}", file=sys.stderr, flush=True)
            with priors.without(row.set):
                result = bench(row).run(row.trial.but(seed=seed))
            if "failure" in result:
                print(result["failure"]["problem"][0], file=sys.stderr)

    floors = pd.DataFrame([_floor(name, benches[name]) for name in FIELDS])
    table = pd.DataFrame([_compare(row, bench(row)) for row in rows]).sort_values("set", kind="stable")
    checked = claims.check(table[table["set"] == ABT].set_index("row").dropna(subset="flr"), _q4(benches[ABT]))
    tables = {"floors": floors, "rows": table, "claims": checked}
    return Outcome(list(tables.values()), {key: json.loads(t.to_json(orient="records")) for key, t in tables.items()})


def _bench(name: str, columns: tuple[str, ...], folder: Path) -> Bench:
    data = sets.load(name)
    a, b = (load_records(table, None, side) for side, table in (("a", data.a), ("b", data.b)))
    settings = Settings(fields=tuple(FieldPair(a=column, b=column) for column in columns))
    return Bench(a, b, data.truth, settings, folder, Path(os.environ.get("ERLINK_CACHE", OUT / "cache")))


def _work(rows: list[Row], gpu: bool) -> list[tuple[Row, int]]:
    """The cheapest first, and one seed of each slow row before a second seed of any."""
    work = [
        (row, seed)
        for row in rows
        if row.runs_on != ("cpu" if gpu else "gpu")
        for seed in (sets.SEEDS if gpu or not row.trial.tuned else sets.SEEDS[:1])
    ]
    return sorted(work, key=lambda job: job[0].minutes + 45 * (job[0].minutes > 10 and job[1] != sets.SEEDS[0]))


def _saved(bench: Bench, trial: Trial) -> dict[str, pd.DataFrame]:
    trials = [trial.but(seed=seed) for seed in sets.SEEDS]
    return summarise({one: result for one in trials if (result := bench.saved(one))}, bench.settings)


def _floor(name: str, bench: Bench) -> dict[str, Any]:
    first = _saved(bench, FLOOR).get("floors", pd.DataFrame([{}])).iloc[0]
    return {
        "set": name,
        "floor_mmr_at_1": first.get("floor_mmr"),
        "published_floor": FLOORS[name][0],
        "zero_floor_k": first.get("zero_floor_k"),
        "published_k": FLOORS[name][1],
    }


def _compare(row: Row, bench: Bench) -> dict[str, Any]:
    line = {"set": row.set, "row": row.title, "published_flr": row.published[0], "published_mmr": row.published[1]}
    table = _saved(bench, row.trial).get("quartiles" if row.q1_of else "methods")
    if table is None:
        return line | {"flr": None, "mmr": None, "flr_mcse": None, "mmr_mcse": None, "splits": 0, "verdict": "not run"}
    ours = (table[(table["decided_by"] == row.q1_of) & (table["quartile"] == 1)] if row.q1_of else table).iloc[0]
    gaps = [abs(ours[rate] - x) for rate, x in zip(("flr", "mmr"), row.published, strict=True) if x is not None]
    allowed = 0.04 if row.trial.tuned else 0.02
    verdict = f"within {allowed}" if max(gaps, default=0) <= allowed else f"off by {max(gaps):.3f}"
    verdict = "not comparable" if row.runs_on == "cpu" else verdict if gaps else ""
    return line | ours[["flr", "mmr", "flr_mcse", "mmr_mcse", "splits"]].to_dict() | {"verdict": verdict}


def _q4(bench: Bench) -> dict[str, Any] | None:
    """The last gap quartile in the published setting, or else in the nearest one that has been run."""
    nearest = [row.trial for row in ROWS if row.q1_of == "scorer"] + [Trial(method="cosine-logistic", k=50)]
    for trial in nearest:
        if (table := _saved(bench, trial).get("quartiles")) is not None:
            return table[(table["decided_by"] == "scorer") & (table["quartile"] == 4)].iloc[0].to_dict()
    return None
