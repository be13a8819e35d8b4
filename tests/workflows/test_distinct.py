"""Records that clearly differ in a distinct column are never the same, directly or through a third record."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.rules import Rule
from erl_core.domain.stages import Pairs
from erl_core.entities.agglomeration import Evidence
from erl_core.entities.clustering import Members, cluster
from erl_core.intake.records import load_records
from erl_core.linkage.deciding.distinct import distinct_keys
from erl_core.linkage.deciding.resolving import rethreshold
from erl_core.workflows.choosing import choose_settings
from erl_core.workflows.file_linking import link_files
from erl_core.workflows.file_unifying import unify_files
from erl_core.workflows.questions import distinct_offers

NONE = Pairs(np.zeros(0, np.int32), np.zeros(0, np.int32))


@pytest.fixture(scope="module")
def sized(example):
    """Each of some people three times: in size S, without a size, and in size L."""
    people = example.a.head(40)
    return pd.concat(people.assign(id=people["id"] + size, size=size) for size in ("S", "", "L"))


def most_sizes(table, groups):
    return table["size"][table["size"] != ""].groupby(groups.to_numpy()[table["size"] != ""]).nunique().max()


@pytest.mark.parametrize("seed", range(5))
def test_no_chain_of_sure_pairs_joins_two_values_and_a_label_does(seed):
    rng = np.random.default_rng(seed)
    keys, chain = rng.integers(3, size=(30, 1)), Pairs(np.arange(29), np.arange(1, 30))
    members, evidence = Members(30, distinct=keys), Evidence(chain, rng.uniform(0.9, 1, 29), np.zeros(29, bool))
    first = cluster(members, evidence, 0.1, [(NONE, NONE)]).first
    assert pd.Series(keys[keys > 0]).groupby(first[keys[:, 0] > 0]).nunique().max() == 1
    assert len(set(first)) < 25
    one, two = (np.flatnonzero(keys == value)[:1] for value in (1, 2))
    first = cluster(members, evidence, 0.1, [(Pairs(one, two), NONE), (NONE, NONE)]).first
    assert first[one] == first[two]


def test_a_year_differs_from_no_day_in_it_and_a_number_not_from_its_other_spelling():
    table = pd.DataFrame(
        {"day": ["1984-03-07", "1984", "1985-03-07", ""] * 3, "amount": ["5.5", "5.50", "6.25", ""] * 3}
    )
    for column in table:
        keys = distinct_keys(load_records(table), [Rule.distinct(column)])
        assert ((keys[0] != keys[:4]) & (keys[:4] != 0)).any(axis=1).tolist() == [False, False, True, False]


def test_duplicates_are_kept_apart_at_any_threshold_even_by_a_column_that_is_not_compared(sized):
    assert most_sizes(sized, link_files(sized, None, choose_settings(ignore="size")).table["cluster_id"]) == 2
    linked = link_files(sized, None, choose_settings(ignore="size", distinct="size"))
    assert most_sizes(sized, linked.table["cluster_id"]) == 1 and linked.table["cluster_id"].nunique() == 80
    assert most_sizes(sized, rethreshold(linked.run, 0.01).cases["cluster_id"]) == 1


def test_entities_are_kept_apart_through_a_source_that_lacks_the_column(sized):
    sources = {name: part for name, (_, part) in zip("abc", sized.groupby("size"), strict=True)}
    sources["a"] = sources["a"].drop(columns="size")
    table = unify_files(sources, choose_settings(ignore="size", distinct="size")).table
    assert table["entity_id"].nunique() == 80 and not table[table["source"] != "a"]["entity_id"].duplicated().any()


def test_between_two_files_the_column_may_have_the_name_of_either(sized):
    a, b = sized[sized["size"] == "S"], sized[sized["size"] != ""].rename(columns={"size": "fit"}).iloc[20:]
    fields = [FieldPair(a=name, b=other) for name, other in zip(a.columns[1:], b.columns[1:], strict=True)]
    for name in ("size", "fit"):
        links = link_files(a, b, choose_settings(base=Settings(fields=fields), distinct=name)).table
        assert links["b_id"].tolist() == [""] * 20 + a["id"].tolist()[20:]
    with pytest.raises(InputError, match="colour"):
        link_files(a, b, choose_settings(distinct="colour"))


def test_a_column_is_offered_once_the_answers_show_it_and_never_after_an_exception(sized):
    records = load_records(pd.concat([sized, sized.assign(id=sized["id"] + "+")]))
    run = link_files(records.original, None, choose_settings(ignore="size")).run
    fields = (*run.settings.fields, FieldPair(a="size", b="size", kind="category"))
    run = replace(run, model=replace(run.model, settings=run.settings.but(fields=fields)))
    ids = sized["id"][sized["size"] == ""].tolist()
    answers = [(one + "S", one + other, other == "S+") for one in ids[:4] for other in ("S+", "L")]
    assert list(distinct_offers(records, records, run, Labels.of(answers))) == [Rule.distinct("size")]
    assert not distinct_offers(records, records, run, Labels.of(answers[:6]))
    assert not distinct_offers(records, records, run, Labels.of([*answers, (ids[9] + "S", ids[9] + "L", True)]))
