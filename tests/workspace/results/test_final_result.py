"""The result that SQL pieces together must be the one that `linkage.final` gives for the whole run."""

import random

import pandas as pd
import pytest

from erl_core.domain.labels import Labels
from erl_core.linkage.deciding.final import final_result
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.review.services.labels import correct, labels_of
from erl_core.workspace.review.store.labels import add_import
from tests.harness.projects import link_here, make_project


def answer_at_random(actor, project, seed):
    """Wrong answers as well as right ones, on candidates and on strangers, and some complete ones."""
    rng, run = random.Random(seed), run_in_force(actor.ws, project.id).load()
    pairs = list(run.candidates.loc[run.candidates["rank"] <= 2, ["a_id", "b_id"]].itertuples(index=False))
    chosen = rng.sample(pairs, 60) + [(rng.choice(pairs)[0], rng.choice(pairs)[1]) for _ in range(10)]
    verdicts = {frozenset(pair): (*pair, rng.random() < 0.4) for pair in chosen if pair[0] != pair[1]}
    correct(actor, project.id, pd.DataFrame(verdicts.values(), columns=["a_id", "b_id", "match"]))
    complete = Labels.of([(*pair, True) for pair in rng.sample(pairs, 3)], [a_id for a_id, _ in rng.sample(pairs, 8)])
    add_import(actor.ws, project.id, "labels.csv", complete, actor.name)


def assert_same_as_whole(actor, project):
    whole = final_result(run_in_force(actor.ws, project.id).load(), labels_of(actor, project.id))
    pieced = pd.concat(result_tables(actor, project.id), ignore_index=True)
    pd.testing.assert_frame_equal(pieced.drop(columns="status"), whole, check_dtype=False, atol=1e-6)


@pytest.mark.parametrize("resolve", ["best", "one-to-one", "all-partners"])
def test_links_equal_those_of_the_whole_run(actor, example, resolve):
    twice = pd.concat([example.b, example.b.head(40).assign(id=lambda b: b["id"] + "x")])
    project = make_project(actor, example.a, twice, resolve=resolve)
    assert_same_as_whole(actor, project)
    for seed in range(3):
        answer_at_random(actor, project, seed)
        assert_same_as_whole(actor, project)


def test_clusters_equal_those_of_the_whole_run(actor, deduped):
    assert_same_as_whole(actor, deduped)
    for seed in range(3):
        answer_at_random(actor, deduped, seed)
        assert_same_as_whole(actor, deduped)
        link_here(actor, deduped.id)
        assert_same_as_whole(actor, deduped)
