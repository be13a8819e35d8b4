"""The default linker's accuracy, without labels and with them. Rates are on the test half, as the mean of the seeds."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import priors
from benchmarks.outcome import Outcome
from benchmarks.sets import DATA, SEEDS, BenchmarkSet, load, people
from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.evaluation.clusters import cluster_rates
from erl_core.evaluation.rates import grade, link_rates
from erl_core.intake.records import load_records
from erl_core.workflows.linking import link_records

Row = dict[str, Any]

TEXT_SETS = ("abt-buy", "dblp-scholar", "amazon-google")
PEOPLE: dict[str, Callable[[], Path | str]] = {
    "febrl4": lambda: "febrl4",
    "people": lambda: people(100_000),
    "households": lambda: people(100_000, households=True),
    "households-0.2": lambda: people(20_000, households=True, overlap=0.2),
}


def linked(data: BenchmarkSet, seed: int = 42, labels: Labels | None = None, earlier: Run | None = None) -> Run:
    settings = earlier.settings if earlier else Settings(seed=seed)
    a = load_records(data.a, settings.a, "A")
    b = None if data.b is None else load_records(data.b, settings.b, "B")
    with priors.without(data.name):
        return link_records(a, b, settings, labels, compared=earlier and earlier.compared)


def figures(run: Run, truth: Labels) -> Row:
    rates = link_rates(run.cases, truth)
    graded = grade(run.cases, truth).query("known")
    wrong = np.where(graded["linked"], ~graded["correct"], graded["matchable"])
    return {"f1": rates.f1, "flr": rates.flr, "mmr": rates.mmr, "wrong": wrong.mean(), "risk": graded["risk"].mean()}


def by_labels(name: str, data: BenchmarkSet) -> Iterator[Row]:
    for seed in SEEDS:
        train, test = data.halves(seed)
        first, truth = linked(data, seed), data.truth.only(test)
        yield {"set": name, "labels": "none", **figures(first, truth)}
        cases = first.cases[first.cases["a_id"].isin(train)]
        hardest = cases.sort_values("risk", ascending=False, kind="stable")["a_id"]
        given = {"10": train[:10], "10 hardest": hardest[:10], "100": train[:100], "100 hardest": hardest[:100]}
        for how, ids in (given | {"half": train}).items():
            yield {"set": name, "labels": how, **figures(linked(data, seed, data.truth.only(ids), first), truth)}


def text(names: list[str]) -> Iterator[Row]:
    for name in names or TEXT_SETS:
        yield from by_labels(name, load(name))


def persons(names: list[str]) -> Iterator[Row]:
    for name in names or PEOPLE:
        data = load(PEOPLE[name]())
        yield {"set": name, **figures(linked(data), data.truth)}


def depleted(names: list[str]) -> Iterator[Row]:
    """70% of the true partners leave B, and then half of the still matchable records leave A."""
    for name in names or ("febrl4", "abt-buy"):
        data = load(name)
        assert data.b is not None
        for seed in range(42, 47):
            rng, pairs = np.random.default_rng(seed), data.truth.pairs
            partners = pairs["b_id"].unique()
            b = data.b[~data.b["id"].isin(rng.choice(partners, round(0.7 * len(partners)), replace=False))]
            pairs = pairs[pairs["b_id"].isin(b["id"])]
            matchable = pairs["a_id"].unique()
            a = data.a[~data.a["id"].isin(rng.choice(matchable, len(matchable) // 2, replace=False))]
            truth = replace(data.truth, pairs=pairs).only(a["id"])
            yield {"set": name, **figures(linked(replace(data, a=a, b=b, truth=truth), seed), truth)}


def disjoint(names: list[str]) -> Iterator[Row]:
    """Files with no record in common."""
    made = {"people": people(20_000, overlap=0), "households": people(20_000, households=True, overlap=0)}
    for name in names or (*made, "febrl4", *TEXT_SETS):
        data = load(made.get(name, name))
        assert data.b is not None
        a = data.a if name in made else data.a.sample(frac=0.5, random_state=42)
        b = data.b[~data.b["id"].isin(data.truth.only(a["id"]).pairs["b_id"])]
        yield {"set": name, "share_linked": (linked(replace(data, a=a, b=b)).cases["b_id"] != "").mean()}


def one_file(names: list[str]) -> Iterator[Row]:
    """A two-file set is taken as one file, with B's records below A's."""
    for name in names or ("febrl3", "historical-50k", "abt-buy", "households-0.2"):
        data = load(PEOPLE[name]() if name in PEOPLE else name)
        if data.b is not None:
            both = pd.concat([data.a, data.b], ignore_index=True).fillna("")
            data = replace(data, a=both, b=None, truth=replace(data.truth, complete=pd.Index(both["id"])))
        rates = cluster_rates(linked(data).cases.rename(columns={"a_id": "id"}), data.truth)
        yield {"set": name, "f1": rates.f1, "precision": rates.precision, "recall": rates.recall}


def rearranged(names: list[str]) -> Iterator[Row]:
    """How F1 changes when the same files come in another arrangement."""
    rng = np.random.default_rng(42)
    changes: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
        "rows": lambda table: table.sample(frac=1, random_state=rng),
        "columns": lambda table: table.sample(frac=1, axis=1, random_state=rng),
        "names": lambda table: table.rename(columns={c: f"c{n}" for n, c in enumerate(table) if c != "id"}),
    }
    for name in names or (*TEXT_SETS, "febrl4", "households-0.2"):
        data = load(PEOPLE[name]() if name in PEOPLE else name)
        before = figures(linked(data), data.truth)["f1"]
        after = {how: linked(replace(data, a=change(data.a), b=change(data.b))) for how, change in changes.items()}
        yield {"set": name, **{how: figures(run, data.truth)["f1"] - before for how, run in after.items()}}


def seconds(names: list[str]) -> Iterator[Row]:
    """The whole command, start-up included."""
    for name in names or TEXT_SETS:
        with tempfile.TemporaryDirectory() as folder:
            files = [DATA / name / "a.csv", DATA / name / "b.csv", "--out", Path(folder) / "links.csv"]
            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "erl_core", "link", *files], check=True, capture_output=True)
            yield {"set": name, "seconds": time.perf_counter() - start}


PARTS = {part.__name__: part for part in (text, persons, depleted, disjoint, one_file, rearranged, seconds)}


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks accuracy", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sets", nargs="+", default=[], help="only these sets of the chosen parts")
    options = parser.parse_args(arguments)
    tables = {}
    for part in options.parts:
        rows = pd.DataFrame(PARTS[part](options.sets))
        tables[part] = rows.groupby([key for key in ("set", "labels") if key in rows], sort=False).mean().reset_index()
    shown = [table.rename(columns={"set": part}) for part, table in tables.items()]
    return Outcome(shown, {part: table.to_dict("records") for part, table in tables.items()})
