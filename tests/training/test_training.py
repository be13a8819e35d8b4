"""The steps that rebuild the network's weights, on a few small tasks."""

import numpy as np
import pytest
from scipy.special import expit

from corpora.forms import form, in_series
from corpora.generators import tasks
from corpora.tasks import Task
from corpora.wear import with_junk, with_topics, worn
from erl_core.linkage.scoring.auto import fitting
from erl_core.linkage.scoring.auto.network import SHIPPED, Prior, shipped
from training.examples import example_of
from training.fitting import Recipe, Table, trained
from training.rounds import for_first_round, for_second_round


def example(seed, harm=lambda task, rng: task):
    made = tasks.two_files("citations", seed, 200)
    return example_of(harm(Task(made.a, made.b, made.truth), np.random.default_rng(seed)), "citations")


def test_weights_trained_on_some_tasks_score_another_and_are_saved_whole(tmp_path):
    taught = [example(seed, harm) for seed, harm in enumerate([worn, with_junk, with_topics, in_series, worn, worn])]
    recipe, shares = Recipe(100, members=2, widths=(8, 6, 2), batch=128, rate=0.03), np.ones(len(taught))
    first = trained(Table.of([for_first_round(one) for one in taught]), shares, recipe, 0)
    second = trained(Table.of([for_second_round(one, first) for one in taught]), shares, recipe, 0)
    Prior(first=first, second=second).save(tmp_path / "weights.npz")

    other = example(1001)
    fit = fitting.fit(other.sample, Prior.load(tmp_path / "weights.npz"))
    probability = expit(fit.judge(other.sample.pairs, other.sample.outcomes).log_odds)
    assert probability[other.match == 1].mean() > 0.7
    assert probability[other.match == 0].mean() == pytest.approx(0, abs=0.05)


def test_the_shipped_weights_are_small_and_read_all_that_the_scorer_gives():
    one, prior = example(1001), shipped()
    assert SHIPPED.stat().st_size < 500_000
    for network, drawn in ((prior.first, for_first_round(one)), (prior.second, for_second_round(one, prior.first))):
        assert {name for values in drawn.measures.values for name in values} <= set(network.inputs["read"])
        assert {name for facts in drawn.facts for name in facts} <= set(network.inputs["describe"])
        assert set(drawn.standing) <= set(network.inputs["stand"])


@pytest.mark.parametrize("seed", range(6))
def test_a_series_shares_values_among_different_entities_and_keeps_the_truth(seed):
    task = form("people", 2 * seed)
    series = in_series(task, np.random.default_rng(seed))
    assert series.entity.equals(task.entity)
    assert not series.a.equals(task.a)
    entities = series.a.assign(entity=task.entity[series.a["id"]].array).drop(columns="id")
    # No two entities have become copies of each other, unless they were before.
    assert entities.drop_duplicates().drop(columns="entity").duplicated().mean() < 0.1
