"""Every set, whole and thinned, with default settings, no labels, and a prior that saw no public set of its family."""

import argparse
import time
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import priors
from benchmarks.outcome import Outcome
from corpora.tasks import Task, corpus, family_of
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.evaluation.clusters import cluster_rates
from erl_core.evaluation.rates import link_rates
from erl_core.intake.records import load_records
from erl_core.workflows.linking import link_records

FORMS = ("whole", "thinned", "unrelated")


def linked(task: Task) -> Run:
    return link_records(
        load_records(task.a, name="A"), None if task.b is None else load_records(task.b, name="B"), Settings()
    )


def figures(run: Run, task: Task) -> dict[str, Any]:
    """F1 is by record for two files, and pairwise for one. Both FLRs are by record."""
    cases, truth = run.cases, task.truth
    if task.b is None:
        f1 = cluster_rates(cases.rename(columns={"a_id": "id"}), truth).f1
        turned = task.matches.rename(columns={"a_id": "b_id", "b_id": "a_id"})
        rates = link_rates(cases, Task(task.a, None, pd.concat([task.matches, turned])).truth)
    else:
        f1 = (rates := link_rates(cases, truth)).f1
    own = float(cases["risk"][cases["b_id"] != ""].sum() / max(rates.links, 1))
    return {"f1": f1, "links": rates.links, "flr": rates.flr, "own_flr": own, "warnings": len(run.notes)}


def tasks(patterns: list[str], forms: list[str]) -> Iterator[tuple[str, str, Task]]:
    for name, folder in corpus():
        if any(fnmatch(name, pattern) for pattern in patterns):
            task = Task.read(folder)
            for form in forms:
                rng = np.random.default_rng(42)
                if form == "whole":
                    yield name, form, task
                elif form == "unrelated":
                    yield name, form, task.with_unrelated_columns(rng)
                elif task.b is not None:
                    yield name, form, task.thinned(rng)


def summary(rows: pd.DataFrame) -> dict[str, Any]:
    plain = rows[rows["form"] != "unrelated"]
    many, wiki = plain[plain["links"] >= 100], plain[plain["set"].str.contains("/")]
    high, low = (extreme(many["flr"], many["own_flr"]) for extreme in (np.maximum, np.minimum))
    by_set = plain.groupby([plain["set"].str.split("/").str[0], "form"])["f1"].mean()
    result = {
        "mean_f1": by_set.mean(),
        "worst_f1": by_set.min(),
        "own_flr_holds": ((high - low <= 0.02) | (high <= 2 * low)).mean(),
        "bad_warned": (plain["warnings"][plain["f1"] < 0.5] > 0).mean(),
        "good_warned": (plain["warnings"][plain["f1"] > 0.9] > 0).mean(),
        **{f"wiki_names_{form}": part["f1"].mean() for form, part in wiki.groupby("form")},
    }
    f1 = rows.pivot(index="set", columns="form", values="f1")
    if {"whole", "unrelated"} <= set(f1):
        result["most_lost_to_unrelated_columns"] = (f1["whole"] - f1["unrelated"]).max()
    return {key: round(float(value), 4) for key, value in result.items() if pd.notna(value)}


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks corpus", description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["*"], help="names or patterns, such as 'wiki-names/*'")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS[:2], help="unrelated adds 13 idle columns")
    options, rows = parser.parse_args(arguments), []
    for name, form, task in tasks(options.sets, options.forms):
        with priors.without(family_of(name)):
            start = time.perf_counter()
            result = linked(task)
        rows.append({"set": name, "form": form, "seconds": time.perf_counter() - start} | figures(result, task))
    table = pd.DataFrame(rows).sort_values("f1")
    return Outcome([table], summary(table) | {"tasks": table.round(4).to_dict("records")})
