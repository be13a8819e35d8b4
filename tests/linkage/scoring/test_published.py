import jellyfish
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.settings.blocking import Blocking
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.neural import Neural
from erl_core.domain.stages import Pairs
from erl_core.engines.local import link
from erl_core.intake.example import products
from erl_core.intake.records import load_records
from erl_core.linkage.comparison.reference import JaroWinklerComparer
from erl_core.linkage.methods import METHODS
from erl_core.linkage.scoring.published.classifiers import CLASSIFIERS, xgboost
from erl_core.linkage.scoring.published.discriminative import best_threshold
from erl_core.linkage.scoring.published.mec import GRID, log_density, match_probability, model_rates
from erl_core.linkage.scoring.published.training_pairs import training_pairs
from erl_core.linkage.tuning.published import fine_tune
from erl_core.workflows.linking import link_records

NAME = (FieldPair(a="name", b="name"),)


def table(side, names):
    return pd.DataFrame({"id": [f"{side}{row}" for row in range(len(names))], "name": names})


@pytest.fixture
def ten(files_of):
    """Ten records a side. The block of a_i is b_i, b_i+1, b_i+2."""
    a, b = (table(side, [f"thing {row}" for row in range(10)]) for side in "ab")
    rows = np.repeat(np.arange(10), 3)
    return files_of(a, b, fields=NAME).inputs, Pairs(rows, (rows + np.tile([0, 1, 2], 10)) % 10)


def of_record(training, row):
    mine = training.pairs.a == row
    return training.pairs.b[mine & training.match].tolist(), training.pairs.b[mine & ~training.match].tolist()


@pytest.mark.parametrize(("scheme", "negatives"), [("II", [5, 6, 7]), ("I", [5, 6])])
def test_training_pairs_follow_the_scheme(ten, scheme, negatives):
    matches = [(f"a{row}", f"b{row}", True) for row in range(5)] + [("a0", "b1", True), ("a5", "b0", True)]
    labels = Labels.of([*matches, ("a7", "b8", False)], [f"a{row}" for row in range(7)])
    training = training_pairs(*ten, labels, Settings(blocking=Blocking(scheme=scheme)))
    assert of_record(training, 0) in (([0], [2]), ([1], [2])), "one retained partner, and no partner as a negative"
    assert of_record(training, 1) == ([1], [2, 3])
    assert of_record(training, 5) == ([0], negatives), "under scheme I a partner that was not retrieved displaces one"
    assert of_record(training, 6) == ([], [6, 7, 8]), "unmatchable"
    assert of_record(training, 7) == ([], [8]), "the candidates that no clerk saw stay unknown"
    assert of_record(training, 8) == ([], [])


def test_the_seed_draws_the_retained_partner(ten):
    matches = [(f"a{row}", f"b{row}", True) for row in range(5)] + [("a0", "b1", True)]
    labels = Labels.of(matches, [f"a{row}" for row in range(5)])
    assert {of_record(training_pairs(*ten, labels, Settings(seed=seed)), 0)[0][0] for seed in range(12)} == {0, 1}


def test_too_few_labels_get_the_counts_and_the_cure(ten):
    with pytest.raises(InputError, match=r"The labels give 1 and 2\. Label more records"):
        training_pairs(*ten, Labels.of([("a0", "b0", True)], ["a0"]), Settings(method="jw-mec"))


def test_jaro_winkler_is_that_of_jellyfish_on_lower_cased_stripped_text(files_of):
    left, right = [" MARTHA ", "dixon", "", "", "José", "abc"], ["marhta", "Dicksonx", "", "x", "jose", "xyz"]
    inputs = files_of(table("a", left), table("b", right), fields=NAME).inputs
    ours = JaroWinklerComparer().compare(inputs, Pairs(np.arange(6), np.arange(6)))["name"]
    theirs = [jellyfish.jaro_winkler_similarity(x.lower().strip(), y.lower()) for x, y in zip(left, right, strict=True)]
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_the_density_is_the_gaussian_kernel_estimate_even_in_the_far_tails():
    values = np.random.default_rng(1).beta(8, 2, 400).round(3)
    exact = logsumexp(-0.5 * ((GRID[:, None] - values) / 0.05) ** 2, axis=1) - np.log(400 * 0.05 * np.sqrt(2 * np.pi))
    np.testing.assert_allclose(log_density(values), exact, atol=1e-6)


def test_mec_finds_the_fixed_point_and_the_share_of_matches():
    rng = np.random.default_rng(2)
    x = np.concatenate([rng.normal(3, 1, 1000), rng.normal(0, 1, 9000)])
    r = np.exp(3 * x - 4.5)
    g = match_probability(np.log(r))
    np.testing.assert_allclose(g, g.sum() * r / (g.sum() * (r - 1) + len(r)), rtol=1e-6)
    assert g.sum() == pytest.approx(1000, rel=0.06)
    linked, true = g > 0.5, np.arange(len(x)) < 1000
    real = 1 - true[linked].mean(), 1 - linked[true].mean()
    assert model_rates(g, linked) == pytest.approx(real, abs=0.03)
    assert match_probability(np.full(50, -9.0)).sum() < 0.01


def test_the_model_based_rates_of_a_small_example():
    assert model_rates(np.array([0.9, 0.6, 0.5]), np.array([True, True, False])) == pytest.approx((0.25, 0.25))


def test_the_threshold_is_the_lowest_with_the_best_f1_and_must_be_exceeded():
    assert best_threshold(np.array([0.95, 0.62, 0.5, 0.2]), np.array([True, True, False, False])) == 0.5
    assert best_threshold(np.array([7.0, 3.0, -4.0]), np.array([True, False, False])) == 0.1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_kept_as_arrays_predicts_as_its_library_does(name):
    rng = np.random.default_rng(3)
    outcomes = rng.random((150, 3))
    match = outcomes.sum(axis=1) + rng.normal(0, 0.2, 150) > 1.9
    library = {
        "logistic": LogisticRegression,
        "svm": lambda: CalibratedClassifierCV(SVC(), cv=StratifiedKFold(shuffle=True, random_state=7), ensemble=False),
        "xgboost": lambda: xgboost().XGBClassifier(n_estimators=200, max_depth=4, learning_rate=0.1, random_state=7),
        "mlp": lambda: MLPClassifier((64, 32), max_iter=300, random_state=7),
    }[name]()
    ours = CLASSIFIERS[name].probability(CLASSIFIERS[name].fit(outcomes, match, 7), outcomes)
    np.testing.assert_allclose(ours, library.fit(outcomes, match).predict_proba(outcomes)[:, 1], atol=0.01)


def run_of(name, files, encoders):
    settings = files.settings.but(method=name, k=3)
    return link(files.inputs, settings, METHODS[name](settings, encoders), files.truth.only(files.inputs.a.ids[::2]))


def test_mec_links_every_case_but_does_not_join_one_file_into_a_lump(two_files, one_file, encoders):
    assert (run_of("jw-mec", two_files, encoders).cases["b_id"] != "").all()
    assert run_of("jw-mec", one_file, encoders).cases["cluster_id"].value_counts().max() < 8


def test_the_cross_encoders_threshold_applies_to_its_raw_score(two_files, encoders):
    run = run_of("cross-encoder", two_files, encoders)
    best = run.compared.outcomes.iloc[:, 0].groupby(run.compared.pairs.a).max().to_numpy()
    assert ((run.cases["b_id"] != "") == (best > run.model.state["threshold"])).all()
    assert set(run.cases["decided_by"]) == {"cross-encoder"}


def test_fine_tuning_follows_the_recipes_and_spares_the_cross_encoders_validation_pairs(two_files, encoders):
    labels = two_files.truth.only(two_files.inputs.a.ids[-40:])
    for method in ("cosine-mec", "cross-encoder"):
        fine_tune(two_files.inputs, two_files.settings.but(method=method, k=5, seed=9), labels, encoders)
    ((all_pairs, bi, seed),), ((fitting, cross, _),) = encoders.bi.tunings, encoders.cross.tunings
    assert (bi.epochs, cross.epochs, cross.max_tokens, seed) == (1, 5, 128, 9)
    assert {(one.batch_size, one.learning_rate, one.warm_up, one.frozen_layers) for one in (bi, cross)} == {
        (16, 2e-5, 0.1, None)
    }
    assert (len(all_pairs), sum(all_pairs.match), len(fitting), sum(fitting.match)) == (200, 40, 160, 32)
    assert all_pairs.left[0].count(" [SEP] ") == len(two_files.inputs.fields) - 1


def test_a_classical_method_has_nothing_to_fine_tune(two_files, encoders):
    with pytest.raises(InputError, match="nothing to fine-tune"):
        fine_tune(two_files.inputs, two_files.settings.but(method="exact"), two_files.truth, encoders)


@pytest.mark.models
@pytest.mark.parametrize(("method", "role"), [("cosine-logistic", "bi-encoder"), ("cross-encoder", "cross-encoder")])
def test_a_real_model_is_fine_tuned_without_a_gate_and_replays(method, role):
    made = products(10, overlap=1)
    a, b = load_records(made.a, None, "a"), load_records(made.b, None, "b")
    labels = Labels.of([(*pair, True) for pair in made.truth.itertuples(index=False)], made.a["id"])
    settings = Settings(method=method, k=2, fields=(FieldPair(a=made.a.columns[1], b=made.b.columns[1]),))
    plain = link_records(a, b, settings, labels)
    tuned = link_records(a, b, settings.but(neural=Neural(fine_tune=True)), labels)
    assert role in tuned.model.state
    assert not np.allclose(tuned.compared.outcomes, plain.compared.outcomes, atol=1e-6)
    replayed = link_records(a, b, tuned.settings, model=tuned.model)
    np.testing.assert_allclose(replayed.cases["probability"], tuned.cases["probability"], atol=1e-4)
