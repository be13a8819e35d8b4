"""What must hold of the default linker on any file. Each test draws its files from seeded generators."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import erl_core
from benchmarks.made.texts import texts
from corpora.generators import tasks
from corpora.tasks import Task
from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.engines.local import link
from erl_core.intake.example import people, products
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.scoring.explain import explain, with_rivals
from erl_core.linkage.subsets import subset
from erl_core.model.readers import method_for
from erl_core.workflows.linking import link_records

KINDS = ["people", "firms", "addresses", "products"]


def groups(clusters):
    return set(clusters.groupby("cluster_id")["id"].agg(frozenset))


@pytest.mark.parametrize("kind", KINDS)
def test_unrelated_columns_change_next_to_nothing(kind):
    made = tasks.two_files(kind, 1001, 300)
    wider = Task(made.a, made.b, made.truth).with_unrelated_columns(np.random.default_rng(0))
    before, after = (erl_core.link(files.a, files.b).table["b_id"] for files in (made, wider))
    assert (before != "").any()
    assert (before != after).sum() <= 2


@pytest.mark.parametrize("kind", KINDS)
def test_the_order_of_the_rows_changes_no_link_and_no_cluster(kind):
    two, one = tasks.two_files(kind, 1002, 200), tasks.one_file(kind, 1002, 200)
    results = []
    for seed in (0, 1):
        a, b, alone = (table.sample(frac=1, random_state=seed) for table in (two.a, two.b, one.a))
        links = erl_core.link(a, b).table.sort_values("a_id")
        partners = b.set_index("id").reindex(links["b_id"]).fillna("").to_numpy().tolist()
        results.append((links["probability"].to_numpy(), partners, groups(erl_core.dedupe(alone).table)))
    np.testing.assert_allclose(results[0][0], results[1][0], atol=1e-4)
    assert results[0][1:] == results[1][1:]


@pytest.mark.parametrize("make", [people, products])
def test_a_model_given_one_row_at_a_time_finds_what_it_found_in_the_batch(make, encoders):
    files = make(600)
    a, b = load_records(files.a), load_records(files.b)
    run = link_records(a, b, Settings())
    inputs, method = make_inputs(a, b, run.settings), method_for(run.settings, encoders)
    right = np.flatnonzero(pd.MultiIndex.from_frame(run.cases[["a_id", "b_id"]]).isin(files.truth.to_numpy().tolist()))
    for row in right[:12]:
        one = subset(inputs, np.array([row]), np.arange(len(b)))
        alone = link(one, run.settings, method, Labels.of(), state=run.model.state)
        assert alone.cases["b_id"].tolist() == [run.cases["b_id"][row]]


@pytest.mark.parametrize(("copies", "others"), [(20, 0), (2, 3), (700, 300)])
def test_identical_rows_are_one_cluster_that_swallows_nobody(copies, others):
    table = people(others + 1, overlap=0).a.drop(columns="id")
    table = pd.concat([table.iloc[[0] * copies], table.iloc[1:]], ignore_index=True)
    clusters = erl_core.dedupe(table).table["cluster_id"]
    assert (clusters == clusters[0]).tolist() == [True] * copies + [False] * (len(table) - copies)


def test_rows_that_are_identical_only_because_they_are_blank_stay_apart():
    table = people(200, overlap=0).a
    table.loc[:29, table.columns.drop(["id", "first_name"])] = ""
    table.loc[:29, "first_name"] = "Anna"
    assert erl_core.dedupe(table).table["cluster_id"][:30].nunique() == 30


def test_a_cluster_may_be_far_larger_than_k():
    rng, table = np.random.default_rng(4), people(500, overlap=0).a.drop(columns="id")
    noisy = table.iloc[[0] * 150].reset_index(drop=True)
    for row, name in enumerate(rng.choice(["surname", "street"], len(noisy))):
        value, place = noisy.loc[row, name], rng.integers(3, 6)
        noisy.loc[row, name] = value[:place] + rng.choice(list("abcdefghijklmnopqrstuvwxyz")) + value[place:]
    clusters = erl_core.dedupe(pd.concat([noisy, table.iloc[1:]], ignore_index=True)).table["cluster_id"]
    assert clusters[:150].nunique() == 1
    assert clusters[0] not in clusters[150:].array


def test_equal_rivals_share_the_probability_and_copies_do_not():
    rng = np.random.default_rng(5)
    names = ["".join(rng.choice(list("bdklmnrstv"), 4) + rng.choice(list("aeiou"), 4)).title() for _ in range(60)]
    a = pd.DataFrame({"address": [f"{n + 1} {name} Road" for n, name in enumerate(names)]})
    b = pd.concat([a.assign(postcode=[f"AB{n} 1CD" for n in range(60)]), a[:10].assign(postcode="ZZ9 9ZZ")])
    b = pd.concat([b, b[10:20]], ignore_index=True)
    settings = Settings(fields=(FieldPair(a="address", b="address", kind="address"),))
    run = link_records(load_records(a), load_records(b), settings)
    assert (run.cases["b_id"] != "").tolist() == [False] * 10 + [True] * 50
    assert set(run.cases.nlargest(10, "risk").index) == set(range(10))
    assert "“address” cannot single out a record: 17% of the records" in run.notes[0]


@pytest.mark.parametrize("make", [people, products])
def test_the_reasons_add_up_to_the_score(make, encoders):
    files = make(200)
    a, b = load_records(files.a), load_records(files.b)
    run = link_records(a, b, Settings())
    inputs, method = make_inputs(a, b, run.settings), method_for(run.settings, encoders)
    best = run.cases.nlargest(1, "gap").iloc[0]
    reasons = explain(inputs, method, run.model.state, a.ids.get_loc(best["a_id"]), b.ids.get_loc(best["b_id"]))
    assert {field.name for field in inputs.fields} <= set(reasons["field"])
    # With no rival at either end, the pair alone has nearly the odds that it had in the run.
    assert reasons["weight"].sum() == pytest.approx(logit(best["probability"]), abs=3)
    assert with_rivals(reasons, best["probability"])["weight"].sum() == pytest.approx(logit(best["probability"]))


def test_a_run_says_what_each_column_counted_for_and_a_good_one_has_no_warning():
    files = people(400)
    rng = np.random.default_rng(6)
    a, b = (load_records(table.assign(shelf=rng.choice(list("pqrstu"), len(table)))) for table in (files.a, files.b))
    fields = (*link_records(a, b, Settings()).settings.fields, FieldPair(a="shelf", b="shelf", kind="category"))
    run = link_records(a, b, Settings(fields=tuple({field.name: field for field in fields}.values())))
    counted = pd.DataFrame(run.figures["columns"]).set_index("field")
    assert counted["share"].sum() == pytest.approx(1)
    assert counted.loc["shelf", "share"] < 0.02
    assert counted.loc["shelf", "agrees"] == pytest.approx(1 / 6, abs=0.07)
    assert run.notes == ()


def test_columns_that_cannot_identify_anybody_get_a_warning_that_names_them():
    rng = np.random.default_rng(7)
    a, b = (pd.DataFrame({"sex": rng.choice(["f", "m"], 400), "born": rng.integers(1940, 2000, 400)}) for _ in "ab")
    a, b = (table.assign(region=rng.choice(list("abcde"), 400)).astype(str) for table in (a, b))
    assert any("“born”" in note for note in erl_core.link(a, b).notes)


def test_a_few_couples_among_many_duplicates_stay_apart():
    table = people(500, overlap=0).a.drop(columns=["id", "date_of_birth"]).replace("", None).dropna()
    table = table.drop_duplicates("street").reset_index(drop=True)
    table.loc[:5, "first_name"] = ["John", "Peter", "David", "George", "Robert", "Edward"]
    wives = table[:6].assign(first_name=["Susan", "Helen", "Laura", "Alice", "Nancy", "Judith"])
    typed = table[6:106].assign(street=lambda rows: rows["street"].str[:-1])
    clusters = erl_core.dedupe(pd.concat([table, wives, typed], ignore_index=True)).table["cluster_id"].to_numpy()
    assert (clusters[:6] != clusters[len(table) : len(table) + 6]).all()
    assert (clusters[6:106] == clusters[-100:]).all()


@pytest.mark.parametrize("characters", [1_000, 5_000])
def test_long_texts_in_one_file_join_their_edited_copies_and_no_others(characters):
    made = texts(60, characters)
    cluster = erl_core.dedupe(pd.concat([made.a, made.b])).table.set_index("id")["cluster_id"]
    assert (made.truth["a_id"].map(cluster) == made.truth["b_id"].map(cluster)).mean() > 0.95
    assert cluster.nunique() >= len(cluster) - len(made.truth)
