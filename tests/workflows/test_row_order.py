"""The order of the rows changes no field and no cluster."""

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core.intake.example import duplicates
from tests.harness.sources import registry


def groups(table, column):
    return {frozenset(ids) for _, ids in table.groupby(column)["id"]}


def with_ties(rng):
    """People with copies and blanks, and one person many times over with small slips."""
    table = duplicates(150).a.drop(columns="id")
    table = pd.concat([table, table.sample(30, random_state=rng), *[table[:1]] * 60], ignore_index=True)
    table = table.mask(rng.random(table.shape) < 0.15, "")
    table.loc[180:, "surname"] += rng.choice([*"aeiost", ""], 60)
    return table.assign(id=[f"r{row}" for row in range(len(table))])


def in_series(rng):
    """Titles that are as like the one before them as the one after."""
    words = ["".join(rng.choice([*"abcdefghiklmnoprstu"], 6)) for _ in range(90)]
    titles = [" ".join(words[start : start + 8]) for start in rng.integers(80, size=150)]
    return pd.DataFrame({"id": [f"r{row}" for row in range(150)], "title": titles})


@pytest.mark.parametrize(("make", "seed"), [(with_ties, 0), (with_ties, 1), (in_series, 2)])
def test_a_file_gives_the_same_clusters_reversed_or_shuffled(make, seed):
    table = make(rng := np.random.default_rng(seed))
    first = erl_core.dedupe(table)
    assert 1 < first.table["cluster_id"].nunique() < len(table)
    for other in (table[::-1], table.sample(frac=1, random_state=rng)):
        again = erl_core.dedupe(other)
        assert again.settings == first.settings
        assert groups(again.table, "cluster_id") == groups(first.table, "cluster_id")


def test_many_sources_give_the_same_entities_reversed():
    tables = registry()[0]
    forward, back = (erl_core.unify({name: table[::step] for name, table in tables.items()}) for step in (1, -1))
    assert groups(forward.table, "entity_id") == groups(back.table, "entity_id")
