"""Every set with default settings, no labels, and weights that saw no set of its origin."""

import argparse
import time
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from typing import Any

import numpy as np
import pandas as pd

import erl_core
from benchmarks import priors
from benchmarks.outcome import Outcome
from corpora.catalogue import corpus, public_sets
from corpora.tasks import Task
from erl_core.domain.errors import InputError
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.evaluation.clusters import cluster_rates
from erl_core.evaluation.rates import link_rates
from erl_core.intake.records import load_records
from erl_core.linkage.deciding.merge_risk import UNSAFE_MERGE
from erl_core.workflows.linking import link_records

FORMS = ("whole", "thinned", "unrelated")


UNSAFE = 0.10
"""A merge that would do away with a greater share of the entities needs a warning."""


def figures(run: Run, task: Task) -> dict[str, Any]:
    """F1 is by record for two files, and pairwise for one."""
    cases = run.cases
    if task.b is None:
        return of_clusters(cases.rename(columns={"a_id": "id"}), task) | _warnings(run.notes)
    rates, own = link_rates(cases, task.truth), float(cases["risk"][cases["b_id"] != ""].sum())
    found = {"f1": rates.f1, "links": rates.links, "flr": rates.flr, "own_flr": own / max(rates.links, 1)}
    return found | _warnings(run.notes)


def of_clusters(clusters: pd.DataFrame, task: Task) -> dict[str, float]:
    """Each cluster goes to the entity with most records in it. Those that get none are `lost` in a merge."""
    rates, entity = cluster_rates(clusters, task.truth), task.entity[clusters["id"]].to_numpy()
    owners = clusters[["cluster_id"]].assign(entity=entity).value_counts().reset_index().drop_duplicates("cluster_id")
    return {"f1": rates.f1, "precision": rates.precision, "lost": 1 - owners["entity"].nunique() / len(set(entity))}


def _warnings(notes: Sequence[str]) -> dict[str, bool]:
    return {"warns": bool(notes), "unsafe": any(UNSAFE_MERGE in n for n in notes)}


def linked(task: Task) -> Run:
    b = None if task.b is None else load_records(task.b, name="B")
    return link_records(load_records(task.a, name="A"), b, Settings())


def measured(task: Task) -> dict[str, Any]:
    if task.sources:
        result = erl_core.unify({f"s{n}": table for n, table in enumerate(task.sources, 1)})
        return of_clusters(result.table.rename(columns={"entity_id": "cluster_id"}), task) | _warnings(result.notes)
    try:
        return figures(linked(task), task)
    except InputError:
        return {"f1": 0.0, "warns": True}


def tasks(patterns: list[str], forms: list[str]) -> Iterator[tuple[str, str, Task]]:
    for name, folder in corpus():
        if any(fnmatch(name, pattern) for pattern in patterns):
            task = Task.read(folder)
            for form in forms:
                rng = np.random.default_rng(42)
                if form == "whole":
                    yield name, form, task
                elif form == "unrelated" and not task.sources:
                    yield name, form, task.with_unrelated_columns(rng)
                elif task.b is not None:
                    yield name, form, task.thinned(rng)


def group_of(name: str, task: Task) -> str:
    same = public_sets()["same"].get(name.partition("/")[0], "made up")
    return f"{'many' if task.sources else 'one' if task.b is None else 'two'}, {same}"


def summary(rows: pd.DataFrame) -> dict[str, Any]:
    plain = rows[rows["form"] != "unrelated"].reindex(columns=rows.columns.union(["links", "flr", "own_flr", "lost"]))
    many = plain[plain["links"] >= 100]
    high, low = (extreme(many["flr"], many["own_flr"]) for extreme in (np.maximum, np.minimum))
    # The tables of one set count as one.
    by_set = plain.groupby(["group", "form", plain["set"].str.split("/").str[0]])[["f1", "lost"]].mean()
    means = by_set.groupby(["group", "form"]).mean().stack()
    result = {f"{figure}: {group}, {form}": value for (group, form, figure), value in means.items()} | {
        "own_flr_holds": ((high - low <= 0.02) | (high <= 2 * low)).mean(),
        "unsafe_warned": plain.loc[plain["lost"] > UNSAFE].get("unsafe", pd.Series()).mean(),
        "bad_warned": plain.loc[plain["f1"] < 0.5, "warns"].mean(),
        "good_warned": plain.loc[plain["f1"] > 0.9, "warns"].mean(),
    }
    f1 = rows.pivot(index="set", columns="form", values="f1")
    if {"whole", "unrelated"} <= set(f1):
        result["most_lost_to_unrelated_columns"] = (f1["whole"] - f1["unrelated"]).max()
    return {key: round(float(value), 4) for key, value in result.items() if pd.notna(value)}


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks corpus", description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["*"], help="names or patterns, such as 'wiki-names/*'")
    forms = "thinned takes 60%% of the partners out of B, and unrelated adds 13 idle columns"
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS[:1], help=forms)
    options, rows = parser.parse_args(arguments), []
    for name, form, task in tasks(options.sets, options.forms):
        with priors.without(name):
            start, found = time.perf_counter(), measured(task)
        rows.append({"set": name, "form": form, "group": group_of(name, task), "seconds": time.perf_counter() - start})
        rows[-1] |= found
    table = pd.DataFrame(rows).sort_values(["group", "f1"])
    return Outcome([table], summary(table) | {"tasks": table.round(4).to_dict("records")})
