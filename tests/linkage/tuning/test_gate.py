from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from erl_core.domain.labels import Labels
from erl_core.linkage.tuning.folds import folds
from erl_core.linkage.tuning.gate import graded, judge


def grades(brier, wrong=0):
    return pd.DataFrame({"brier": brier, "wrong": np.arange(len(brier)) < wrong})


def test_cases_are_graded_only_on_what_the_labels_say():
    candidates = [("right", "x", 0.9), ("right", "y", 0.2), ("missed", "x", 0.4), ("false", "x", 0.7)]
    candidates += [("unseen", "x", 0.8), ("unseen", "y", 0.1), ("lost", "x", 0.3), ("unlabelled", "x", 1.0)]
    links = {"right": "x", "missed": "", "false": "x", "unseen": "x", "lost": "", "unlabelled": "x"}
    run = SimpleNamespace(
        one_file=False,
        cases=pd.DataFrame(links.items(), columns=["a_id", "b_id"]),
        candidates=pd.DataFrame(candidates, columns=["a_id", "b_id", "probability"]).assign(block_rank=1),
    )
    pairs = [("right", "x", True), ("missed", "x", True), ("unseen", "y", False), ("lost", "z", True)]
    table = graded(run, Labels.of(pairs, complete=["right", "false"]))
    assert table.index[table["wrong"]].tolist() == ["missed", "false", "lost"]
    assert table["brier"].tolist() == pytest.approx([0.01 + 0.04, 0.36, 0.49, 0.01, 1.0])


def test_a_clearly_better_challenger_is_adopted():
    verdict = judge(grades([0.3] * 200, wrong=5), grades([0.1] * 200, wrong=2), 0.8, 1)
    assert (verdict.outcome, verdict.wins, verdict.errors_before, verdict.errors_after) == ("adopted", 1, 5, 2)


def test_an_equal_challenger_is_not_adopted():
    assert judge(grades([0.3] * 200), grades([0.3] * 200), 0.8, 1).outcome == "kept"


def test_a_challenger_that_is_only_surer_of_the_easy_cases_is_not_adopted():
    assert judge(grades([0.0004] * 200), grades([0.0002] * 200), 0.8, 1).outcome == "kept"


@pytest.mark.parametrize(
    ("mended", "spoilt", "outcome"),
    [(0, 0, "adopted"), (0, 4, "adopted"), (0, 5, "kept"), (10, 15, "adopted"), (10, 20, "kept"), (20, 0, "adopted")],
)
def test_better_probabilities_excuse_no_more_wrong_decisions_than_chance_explains(mended, spoilt, outcome):
    before, after = grades([0.3] * 200, wrong=mended), grades([0.1] * 200, wrong=spoilt)
    assert judge(before, after[::-1].reset_index(drop=True), 0.8, 1).outcome == outcome


def test_a_lead_on_one_case_is_not_enough_and_the_verdict_says_what_would_be():
    verdict = judge(grades([1.0] + [0.0] * 99), grades([0.0] * 100), 0.8, 1)
    assert verdict.outcome == "kept"
    assert verdict.wins == pytest.approx(1 - 0.99**100, abs=0.03)
    assert "more labels would show it" in verdict.message


@pytest.mark.parametrize(("cases", "more"), [(0, 100), (95, 5)])
def test_too_few_labels_say_how_many_are_needed(cases, more):
    verdict = judge(grades([1.0] * cases), grades([0.0] * cases), 0.8, 1)
    assert verdict.outcome == "too few"
    assert f"label {more} more" in verdict.message


@pytest.mark.parametrize("seed", range(3))
def test_in_one_file_a_fold_trains_on_nothing_of_the_entities_that_it_holds_out(seed):
    """Each entity has three labelled records, which meet only through a fourth, and differs from the next."""
    ids = [f"{entity}-{record}" for entity in range(20) for record in "abc"]
    pairs = [(own, f"{own[:-1]}hub", True) for own in ids] + [(a, b, False) for a, b in zip(ids, ids[3:], strict=False)]
    splits = folds(Labels.of(pairs, complete=ids), one_file=True, seed=seed)
    assert sorted(own for _, held_out in splits for own in held_out.a_ids) == sorted(ids)
    for training, held_out in splits:
        seen = {own.split("-")[0] for own in [*training.pairs["a_id"], *training.pairs["b_id"]]}
        assert len(seen) == 10 and not seen & {own.split("-")[0] for own in held_out.a_ids}
