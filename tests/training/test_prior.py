"""The steps that rebuild the prior, on a few small tasks."""

import numpy as np
import pytest
from scipy.special import expit

from corpora.generators import tasks
from corpora.tasks import Task
from corpora.wear import with_junk, with_topics, worn
from erl_core.linkage.scoring.auto import fitting
from erl_core.linkage.scoring.auto.prior import SHIPPED, Prior, shipped
from training.__main__ import for_judge, for_look
from training.lessons import GENERATED, lesson_of
from training.networks import Committee, Table


def lesson(seed, harm=lambda task, rng: task):
    made = tasks.two_files("citations", seed, 200)
    return lesson_of(harm(Task(made.a, made.b, made.truth), np.random.default_rng(seed)), "citations", GENERATED)


def test_a_prior_trained_on_some_tasks_judges_another_and_is_saved_whole(tmp_path):
    taught = [lesson(seed, harm) for seed, harm in enumerate([worn, with_junk, with_topics] * 2)]
    table = Table.of([for_look(one) for one in taught])
    look = Committee(table, (8, 4), 1).trained(table, table.weight, 150, 0.03).network()
    table = Table.of([for_judge(one, look) for one in taught])
    Prior(look=look, judge=Committee(table, (8, 4), 2).trained(table, table.weight, 50).network()).save(
        tmp_path / "p.npz"
    )

    other = lesson(1001)
    fit = fitting.fit(other.sample, Prior.load(tmp_path / "p.npz"))
    probability = expit(fit.judge(other.sample.pairs, other.sample.outcomes).log_odds)
    assert probability[other.match == 1].mean() > 0.7
    assert probability[other.match == 0].mean() == pytest.approx(0, abs=0.05)


def test_the_shipped_prior_is_small_and_reads_the_features_that_the_linker_gives():
    one = lesson(1001)
    assert SHIPPED.stat().st_size < 500_000
    assert set(for_look(one).features) <= set(shipped().look.inputs)
    assert set(for_judge(one, shipped().look).features) <= set(shipped().judge.inputs)
