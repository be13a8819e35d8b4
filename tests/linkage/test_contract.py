"""What every blocker, comparer and scorer must do. A new one joins by being in METHODS or in BLOCKERS."""

import importlib
import inspect
import pkgutil

import numpy as np
import pandas as pd
import pytest

import erl_core.linkage
from erl_core.domain.catalogue import DESCRIPTIONS, traits_of
from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.settings.blocking import Constraint
from erl_core.domain.stages import silent
from erl_core.engines.local import link
from erl_core.evaluation.rates import link_rates
from erl_core.linkage.blocking.agreeing import AgreeingBlocker
from erl_core.linkage.blocking.constraints import Constrained
from erl_core.linkage.blocking.default import TermBlocker, Together
from erl_core.linkage.blocking.embeddings import EmbeddingBlocker
from erl_core.linkage.blocking.keys import KeyIndex
from erl_core.linkage.blocking.tfidf import TermIndex
from erl_core.linkage.methods import METHODS
from erl_core.linkage.pipeline import Engine
from erl_core.linkage.subsets import subset
from erl_core.linkage.terms.copies import copies_of
from erl_core.linkage.tuning.reading import Reader, WithTransformers
from erl_core.model.saving import load_model, save_model
from erl_core.workflows.experiments.splits import labelled_sample, split


class Searching:
    def __init__(self, index):
        self.index = index

    def block(self, inputs, k, progress=silent):
        return self.index.of(inputs).query(inputs, k, inputs.one_file, progress)


BLOCKERS = {
    "terms": lambda encoders: TermBlocker(),
    "keys": lambda encoders: Searching(KeyIndex),
    "tf-idf": lambda encoders: Searching(TermIndex),
    "embeddings": lambda encoders: EmbeddingBlocker(encoders.bi),
    "approximate": lambda encoders: EmbeddingBlocker(encoders.bi, most_exact=0),
    "both": lambda encoders: Together((TermBlocker(), EmbeddingBlocker(encoders.bi))),
    "constrained": lambda encoders: Constrained(TermBlocker(), [Constraint(a="town", b="town")]),
    "all-but-4": lambda encoders: AgreeingBlocker(4),
}


@pytest.fixture(params=BLOCKERS)
def blocker(request, encoders):
    return BLOCKERS[request.param](encoders)


def classes_with(method):
    modules = pkgutil.walk_packages(erl_core.linkage.__path__, "erl_core.linkage.")
    members = (inspect.getmembers(importlib.import_module(module.name), inspect.isclass) for module in modules)
    found = {one for module in members for _, one in module if one.__module__.startswith("erl_core.linkage")}
    return {one for one in found - {Engine} if hasattr(one, method)}


def test_the_suite_covers_every_blocker_and_scorer(encoders, two_files):
    assert {type(make(encoders)) for make in BLOCKERS.values()} - {Searching} == classes_with("block")
    scorers = {type(make(two_files.settings.but(method=name), encoders).scorer) for name, make in METHODS.items()}
    assert scorers == {one for one in classes_with("score") if hasattr(one, "fit")} - {WithTransformers}
    assert list(METHODS) == list(DESCRIPTIONS)


def test_a_block_is_at_most_k_distinct_candidates_and_holds_the_partner(blocker, files):
    inputs, reports = files.inputs, []
    pairs = blocker.block(inputs, 3, lambda stage, done, **figures: reports.append(done))
    assert (np.diff(pairs.a) >= 0).all()
    distinct = copies_of(inputs).of_distinct(pairs)[0]
    counted = distinct[distinct.a != distinct.b] if isinstance(blocker, TermBlocker) and inputs.one_file else pairs
    assert np.bincount(counted.a).max() <= 3
    assert len(set(pairs.keys)) == len(pairs)
    assert pairs.b.min() >= 0 and pairs.b.max() < len(inputs.b)
    assert not (inputs.one_file and (pairs.a == pairs.b).any())
    assert all(0 <= done <= 1 for done in reports)
    assert np.array_equal(blocker.block(inputs, 3).keys, pairs.keys)
    found = set(zip(inputs.a.ids[pairs.a], inputs.b.ids[pairs.b], strict=True))
    assert np.mean([pair in found for pair in files.truth.matches.itertuples(index=False, name=None)]) > 0.7


def test_a_copy_of_a_record_is_its_first_candidate(blocker, two_files, files_of):
    table = two_files.inputs.a.original
    pairs = blocker.block(files_of(table, table[::-1]).inputs, 2)
    first = pairs[np.unique(pairs.a, return_index=True)[1]]
    assert first.b.tolist() == list(range(len(table)))[::-1]


@pytest.mark.parametrize("size", [1, 3])
def test_k_may_exceed_the_size_of_b(blocker, two_files, size):
    pairs = blocker.block(subset(two_files.inputs, np.arange(5), np.arange(size)), 50)
    assert len(set(pairs.keys)) == len(pairs)
    assert set(pairs.b) <= set(range(size))


@pytest.mark.parametrize("name", METHODS)
def test_a_method_links_explains_its_fit_in_plain_data_and_repeats(name, files, encoders, tmp_path):
    inputs, settings = files.inputs, files.settings.but(method=name, k=4)
    training, test = split(inputs, labelled_sample(inputs, files.truth), 0.5, 42)
    method = METHODS[name](settings, encoders)
    run = link(inputs, settings, method, training)
    compared = run.compared

    assert run.cases["a_id"].tolist() == inputs.a.ids.tolist()
    for values in (run.candidates["probability"], run.cases["gap"], run.cases["risk"]):
        assert values.between(0, 1).all()
    rates = link_rates(run.cases, test)
    # In one file the simpler methods join relatives, who share an address, so the bounds only rule out nonsense.
    assert rates.flr < (0.5 if inputs.one_file else 0.3)
    assert rates.mmr < (0.8 if name == "exact" else 0.4)

    some = np.random.default_rng(0).permutation(len(compared.pairs))[:15]
    alone = method.comparer.compare(inputs, compared.pairs[some])
    np.testing.assert_allclose(alone.to_numpy(float), compared.outcomes.iloc[some].to_numpy(float), atol=1e-5)

    save_model(run.model, tmp_path)
    saved = load_model(tmp_path).state
    # The scorer that asks a cross-encoder wraps every other, and must change nothing until it has one.
    wrapped = type(method)(method.blocker, method.comparer, WithTransformers(method.scorer, {}, Reader), 4)
    pd.testing.assert_frame_equal(link(inputs, settings, wrapped, Labels.of(), state=saved).cases, run.cases)
    pd.testing.assert_frame_equal(link(inputs, settings, method, training, compared=compared).cases, run.cases)


@pytest.mark.parametrize("name", METHODS)
def test_a_fitted_scorer_copes_with_no_candidates(name, two_files, encoders):
    inputs, settings = two_files.inputs, two_files.settings.but(method=name, k=2)
    method = METHODS[name](settings, encoders)
    run = link(inputs, settings, method, two_files.truth.only(inputs.a.ids[-50:]))
    none = run.compared.pairs[:0]
    compared = type(run.compared)(none, method.comparer.compare(inputs, none))
    empty = link(inputs, settings, method, Labels.of(), state=run.model.state, compared=compared)
    assert (empty.cases["b_id"] == "").all()


@pytest.mark.parametrize("name", METHODS)
def test_a_method_runs_without_labels_or_says_that_it_needs_them(name, two_files, encoders):
    settings = two_files.settings.but(method=name, k=2)
    method = METHODS[name](settings, encoders)
    if traits_of(name).needs_labels:
        with pytest.raises(InputError, match=f"{name} learns from labels, and there are none"):
            link(two_files.inputs, settings, method, Labels.of())
    else:
        assert link_rates(link(two_files.inputs, settings, method, Labels.of()).cases, two_files.truth).correct > 20
