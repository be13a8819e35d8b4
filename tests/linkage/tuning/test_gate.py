from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from erl_core.domain.labels import Labels, is_gate
from erl_core.linkage.tuning.blend import fit_correction
from erl_core.linkage.tuning.gate import graded, judge, split_labels


def grades(brier, wrong=0):
    return pd.DataFrame({"brier": brier, "wrong": np.arange(len(brier)) < wrong})


def test_cases_are_graded_only_on_what_the_labels_say():
    candidates = [("right", "x", 0.9), ("right", "y", 0.2), ("missed", "x", 0.4), ("false", "x", 0.7)]
    candidates += [("unseen", "x", 0.8), ("unseen", "y", 0.1), ("lost", "x", 0.3), ("unlabelled", "x", 1.0)]
    links = {"right": "x", "missed": "", "false": "x", "unseen": "x", "lost": "", "unlabelled": "x"}
    run = SimpleNamespace(
        one_file=False,
        cases=pd.DataFrame(links.items(), columns=["a_id", "b_id"]),
        candidates=pd.DataFrame(candidates, columns=["a_id", "b_id", "probability"]),
    )
    pairs = [("right", "x", True), ("missed", "x", True), ("unseen", "y", False), ("lost", "z", True)]
    table = graded(run, Labels.of(pairs, complete=["right", "false"]))
    assert table.index[table["wrong"]].tolist() == ["missed", "false", "lost"]
    assert table["brier"].tolist() == pytest.approx([0.01 + 0.04, 0.36, 0.49, 0.01, 1.0])


def test_a_clearly_better_challenger_is_adopted():
    verdict = judge(grades([0.3] * 40, wrong=5), grades([0.1] * 40, wrong=2), 200, 0.8, 1)
    assert (verdict.outcome, verdict.wins, verdict.errors_before, verdict.errors_after) == ("adopted", 1, 5, 2)


def test_an_equal_challenger_is_not_adopted():
    assert judge(grades([0.3] * 40), grades([0.3] * 40), 200, 0.8, 1).outcome == "kept"


def test_a_challenger_that_is_only_surer_of_the_easy_cases_is_not_adopted():
    assert judge(grades([0.0004] * 40), grades([0.0002] * 40), 200, 0.8, 1).outcome == "kept"


@pytest.mark.parametrize(
    ("mended", "spoilt", "outcome"),
    [(0, 0, "adopted"), (0, 4, "adopted"), (0, 5, "kept"), (10, 15, "adopted"), (10, 20, "kept"), (20, 0, "adopted")],
)
def test_better_probabilities_excuse_no_more_wrong_decisions_than_chance_explains(mended, spoilt, outcome):
    before, after = grades([0.3] * 40, wrong=mended), grades([0.1] * 40, wrong=spoilt)
    assert judge(before, after[::-1].reset_index(drop=True), 200, 0.8, 1).outcome == outcome


def test_a_lead_on_one_case_is_not_enough_and_the_verdict_says_what_would_be():
    verdict = judge(grades([1.0] + [0.0] * 99), grades([0.0] * 100), 200, 0.8, 1)
    assert verdict.outcome == "kept"
    assert verdict.wins == pytest.approx(1 - 0.99**100, abs=0.03)
    assert "more labels would show it" in verdict.message


@pytest.mark.parametrize(("cases", "labelled", "more"), [(0, 0, 100), (19, 95, 5), (95, 95, 5)])
def test_too_few_labels_say_how_many_are_needed(cases, labelled, more):
    verdict = judge(grades([1.0] * cases), grades([0.0] * cases), labelled, 0.8, 1)
    assert verdict.outcome == "too few"
    assert f"label {more} more" in verdict.message


def test_in_one_file_no_fitting_label_touches_a_gate_record():
    ids = [str(number) for number in range(100)]
    labels = Labels.of([(a, b, True) for a, b in zip(ids, ids[::-1], strict=True)], complete=ids)
    fitting, gate = split_labels(labels, one_file=True)
    assert is_gate(gate.a_ids).all()
    assert not is_gate([*fitting.pairs["a_id"], *fitting.pairs["b_id"]]).any()
    assert set(fitting.complete) == set(fitting.pairs["a_id"])


@pytest.mark.parametrize("weight", [0.0, 1.5])
def test_the_blend_recovers_how_much_the_cross_encoder_knows(weight):
    rng = np.random.default_rng(0)
    features = np.column_stack([np.ones(5000), rng.normal(0, 2, 5000), rng.normal(size=5000)])
    truth = rng.random(5000) < expit(features[:, 1] + weight * features[:, 2])
    assert fit_correction(features, truth) == pytest.approx([0, 0, weight], abs=0.12)


def test_a_blend_without_labels_changes_nothing():
    assert fit_correction(np.empty((0, 3)), np.empty(0)) == [0, 0, 0]
