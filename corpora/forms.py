"""One generator or public set in many forms: sampled down, split, stacked, thinned, worn, and made into series."""

from collections.abc import Callable
from functools import cache
from zlib import crc32

import numpy as np
import pandas as pd
from anyascii import anyascii

from corpora import wear
from corpora.catalogue import DATA
from corpora.generators import GENERATORS, tasks
from corpora.tasks import Task
from erl_core.domain.settings import Settings
from erl_core.intake.records import load_records
from erl_core.intake.settling import chosen_fields

Rng = np.random.Generator

SIZES = {40: 1.5, 150: 3, 400: 5, 1000: 6, 2500: 2.5, 15_000: 1, 50_000: 0.5, 120_000: 0.3}
"""Rows, with how often each size is drawn. Only large files show how often strangers share a rare word."""


def form(name: str, seed: int) -> Task:
    """Even seeds give one file, and odd seeds two."""
    rng, one_file = np.random.default_rng([crc32(name.encode()), seed]), seed % 2 == 0
    size = int(rng.choice(list(SIZES), p=np.divide(list(SIZES.values()), sum(SIZES.values()))) * rng.uniform(0.6, 1.5))
    generated = name in GENERATORS
    task = _generated(name, seed, size, one_file) if generated else _drawn(name, size, one_file, rng)
    changes: dict[Callable[[Task, Rng], Task], float] = {
        _with_fewer_columns: 0.3 * (not generated),
        in_series: 0.3 if one_file else 0.12,
        wear.worn: 0.35 if generated else 0.12,
        wear.with_topics: 0.03,
        wear.with_junk: 0.1 * (size > 200),
        wear.in_another_script: 0.04,
        Task.with_unrelated_columns: 0.05,
    }
    for change, chance in changes.items():
        if rng.random() < chance:
            task = change(task, rng)
    return task


def in_series(task: Task, rng: Rng) -> Task:
    """Different entities come to share the values of some columns, old or new. The lead column keeps them apart."""
    entities = task.entity.max() + 1
    series = rng.integers(1 + entities // rng.choice([2, 4, 10, 25]), size=entities)
    alone = rng.random(entities) > rng.choice([0.15, 0.4, 1])
    series[alone] = entities + np.flatnonzero(alone)
    heads = pd.Series(np.arange(entities)).groupby(series).transform("first").to_numpy()
    every = pd.concat(task.tables, ignore_index=True).fillna("")
    models = every.groupby(task.entity[every["id"]].to_numpy()).first().reindex(heads, fill_value="").drop(columns="id")
    lead, common = wear.lead_column(task.a), [name for name in models if all(name in table for table in task.tables)]
    # Without a long lead or a second column of their own, the members would be beyond telling apart.
    spare = len(common) - 1 - (task.a[lead].str.len().mean() < 30)
    shared = rng.permutation([name for name in common if name != lead])[: rng.integers(max(spare, 0) + 1)].tolist()
    added = pd.DataFrame()
    if len(shared) < 2 or rng.random() < 0.3:
        other = tasks.one_file(rng.choice(list(GENERATORS)), int(rng.integers(10**6)), 300).a.drop(columns="id")
        added = other.sample(n=min(other.shape[1], rng.integers(1, 5)), axis=1, random_state=rng).add_prefix("group_")
        added = added.iloc[rng.integers(len(added), size=entities)[heads]]

    def changed(table: pd.DataFrame) -> pd.DataFrame:
        entity = task.entity[table["id"]].to_numpy()
        follows, table = heads[entity] != entity, table.copy()
        for name in shared:
            taken = follows & (table[name] != "").to_numpy()
            table[name] = table[name].mask(taken, models[name].to_numpy(object)[entity])
        for name in added:
            blank = rng.random(len(table)) < rng.choice([0, 0, 0.15])
            table[name] = pd.array(np.where(blank, "", added[name].to_numpy(object)[entity]), dtype="str")
        return table

    return task.with_tables([changed(table) for table in task.tables])


def _generated(name: str, seed: int, size: int, one_file: bool) -> Task:
    made = tasks.one_file(name, seed, size) if one_file else tasks.two_files(name, seed, size // 2)
    return Task(made.a, None if one_file else made.b, made.truth)


def _drawn(name: str, size: int, one_file: bool, rng: Rng) -> Task:
    """With any share of duplicates, so that no model learns the share that the public sets happen to have."""
    task, share = _public(name), rng.choice([1, 0.7, 0.4, 0.15, 0.05], p=[0.55, 0.15, 0.13, 0.1, 0.07])
    if task.sources:
        a, b = (task.sources[place] for place in rng.permutation(len(task.sources))[:2])
        task = Task.of_entities(a, b, task.entity)
    task = _sampled(task, size, rng)
    if one_file:
        return _with_fewer_duplicates(task if task.b is None else _stacked(_in_one_script(task)), share, rng)
    task = _split(task, rng) if task.b is None else task
    assert task.b is not None
    if rng.random() < 0.25:
        task = Task(task.b, task.a, task.matches.rename(columns={"a_id": "b_id", "b_id": "a_id"}))
    return _without_strays(task, rng) if rng.random() < 0.25 else task.thinned(rng, 1 - share)


@cache
def _public(name: str) -> Task:
    return Task.read(DATA / name)


def _in_one_script(task: Task) -> Task:
    latin = [table.iloc[:200, 1].str.contains("[A-Za-z]").mean() > 0.5 for table in task.tables]
    return task.with_tables([table.map(anyascii) for table in task.tables]) if len(set(latin)) > 1 else task


def _sampled(task: Task, size: int, rng: Rng) -> Task:
    """Whole entities: at random, or neighbours in the order of a column, which keeps the look-alikes together."""
    every = pd.concat(task.tables, ignore_index=True)
    every = every.assign(entity=task.entity[every["id"]].to_numpy()).sample(frac=1, random_state=rng)
    rows, first = every["entity"].value_counts(), every.drop_duplicates("entity")
    repeated = (rows[first["entity"]] > 1).to_numpy()
    first = first[repeated | (rng.random(len(first)) < rng.choice([1, 3, 10]) * repeated.mean())]
    if rng.random() < 0.6:
        column = rng.choice([wear.lead_column(task.a), rng.choice(task.a.columns.drop("id"))])
        lead = first[column] if task.b is None else first[column].fillna(first[wear.lead_column(task.b)])
        first = first.loc[lead.str.lower().sort_values(kind="stable").index]
    order = np.roll(first["entity"].to_numpy(), rng.integers(len(first)))
    kept = order[: 1 + np.searchsorted(rows[order].cumsum().to_numpy(), size)]
    tables = [table[np.isin(task.entity[table["id"]], kept)] for table in task.tables]
    return task.among(tables[0], None if task.b is None else tables[1])


def _stacked(task: Task) -> Task:
    """Two files as one, with their paired columns under one header."""
    a, b = task.tables
    if list(a) != list(b):
        fields = chosen_fields(load_records(a), load_records(b), Settings())
        a, b = (
            table[["id"]].assign(**{f.a[0]: _joined(table, getattr(f, side)) for f in fields})
            for side, table in zip("ab", task.tables, strict=True)
        )
    return Task(pd.concat([a, b], ignore_index=True), None, task.matches)


def _joined(table: pd.DataFrame, names: tuple[str, ...]) -> pd.Series:
    return table[names[0]].str.cat([table[name] for name in names[1:]], sep=" ") if names[1:] else table[names[0]]


def _split(task: Task, rng: Rng) -> Task:
    """One record of most entities goes to B, and one or several of the others to A."""
    table = task.a.sample(frac=1, random_state=rng)
    turn = table.groupby(task.entity[table["id"]].to_numpy()).cumcount()
    in_b = (turn == 0) & (rng.random(len(table)) < rng.uniform(0.6, 1.4))
    return Task.of_entities(table[~in_b & (turn <= rng.choice([1, 1, 5]))], table[in_b], task.entity)


def _without_strays(task: Task, rng: Rng) -> Task:
    """Nearly every record of A has a partner."""
    return task.among(task.a[task.a["id"].isin(task.matches["a_id"]) | (rng.random(len(task.a)) < 0.03)], task.b)


def _with_fewer_duplicates(task: Task, share: float, rng: Rng) -> Task:
    table = task.a.sample(frac=1, random_state=rng)
    entity = task.entity[table["id"]]
    whole = (rng.random(entity.max() + 1) < share)[entity]
    return task.among(table[whole | ~entity.duplicated().to_numpy()], None)


def _with_fewer_columns(task: Task, rng: Rng) -> Task:
    columns = task.a.columns.drop(["id", wear.lead_column(task.a)])
    gone = columns[rng.random(len(columns)) < rng.choice([0.3, 0.6])]
    return task.with_tables([table.drop(columns=gone, errors="ignore") for table in task.tables])
