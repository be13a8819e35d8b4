"""What labels add, on made-up scores whose true odds are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Pairs
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.routing.advice import curve_advice
from erl_core.linkage.scoring.auto import evening, recalibration
from erl_core.linkage.scoring.auto.learning_curve import learning_curve
from erl_core.linkage.scoring.auto.lessons import RECALIBRATION, Blocks, threshold_of
from erl_core.linkage.scoring.auto.model import COPY, Judged
from erl_core.linkage.scoring.auto.scorer import targets

UNMOVED = {RECALIBRATION: {"shift": 0, "below": 0, "above": 0}}


def lone_pairs(log_odds, words=0.0):
    rows = np.arange(len(log_odds))
    outcomes = pd.DataFrame({"name: trigrams cosine": 0.5, "name: strange word, rarest of A": words}, index=rows)
    return Blocks(Compared(Pairs(rows, rows), outcomes), Judged(np.asarray(log_odds, float), np.zeros(len(rows))))


@pytest.mark.parametrize(("shift", "slope"), [(0, 1), (3, 1), (-2, 0.6)])
def test_a_known_shift_and_slope_are_recovered(shift, slope):
    rng = np.random.default_rng(0)
    log_odds = rng.uniform(-10, 10, 4_000)
    fitted = recalibration.fit(log_odds, (rng.random(4_000) < expit(shift + slope * log_odds)).astype(float))
    near = (np.array([-1.5, 0, 1.5]) - shift) / slope
    assert fitted.corrected(near) == pytest.approx([-1.5, 0, 1.5], abs=0.45)


def test_twenty_labels_rescue_a_run_whose_matches_all_score_far_too_low():
    match = np.arange(400) % 2 == 0
    blocks = lone_pairs(np.where(match, -10.0, -19.0))
    state = blocks.taught(np.where(np.arange(400) < 20, match, np.nan), False, seed=0)
    assert ((blocks.log_odds(state) > 0) == match).all()


def test_one_slip_on_a_sure_link_hardly_moves_the_cut():
    log_odds = np.array([-6, -3, -1, -0.5, 0.5, 1, 3, 6, 9, 12])
    assert abs(recalibration.fit(log_odds, np.array([0, 0, 0, 0, 1, 1, 1, 1, 1, 0.0])).shift) < 0.3


@pytest.mark.parametrize(("chance", "threshold"), [(0.999, 0.5), (0.5, 0.33), (0.01, 0.25)])
def test_the_taught_threshold_is_half_the_f1_on_offer_but_never_links_long_shots(chance, threshold):
    blocks = lone_pairs([logit(chance)] * 100)
    assert threshold_of(blocks.with_threshold(UNMOVED, one_file=False)) == threshold
    assert threshold_of(blocks.with_threshold(UNMOVED, one_file=True)) == 0.5
    assert threshold_of(blocks.with_threshold({}, one_file=False)) == 0.5


def test_the_candidate_nearest_in_meaning_is_learnt_to_win_however_narrow_the_cosines():
    rng, rows = np.random.default_rng(0), np.arange(400)
    match = (rows % 2 == rng.integers(2, size=200).repeat(2)).astype(float)
    outcomes = pd.DataFrame({"name: embedding cosine": rng.uniform(0.5, 0.9, 200).repeat(2) + 0.04 * match})
    blocks = Blocks(Compared(Pairs(rows // 2, rows), outcomes), Judged(np.zeros(400), np.zeros(400)))
    log_odds = blocks.log_odds(blocks.taught(np.where(rows < 100, match, np.nan), False, seed=0))
    assert ((log_odds > 0) == match)[100:].all()


def test_partners_found_by_search_do_not_teach_that_all_candidates_beyond_the_card_match():
    rows = np.arange(600)
    beyond, found = rows % 2 == 1, rows % 40 == 1
    outcomes = pd.DataFrame({"name: trigrams cosine": np.where(beyond, 0.9, 0.3)})
    blocks = Blocks(Compared(Pairs(rows // 2, rows), outcomes), Judged(np.where(beyond, -3.0, -1.0), np.zeros(600)))
    state = blocks.taught(np.where(beyond & ~found, np.nan, found), False, seed=0)
    assert expit(blocks.log_odds(state)[beyond]).mean() == pytest.approx(0.05, abs=0.03)


def test_in_one_file_cluster_mates_far_down_a_block_teach_nothing_unless_the_whole_block_is_labelled():
    log_odds, case = np.tile([5.0, 4, 3, 2, 1, 0, -1, -2], 2), np.arange(16) // 8
    target = np.array([1, 1, 0, 1, 1, np.nan, np.nan, 1, *[1, 0] * 4])
    expected = [1, 1, 0, 1, 1, 0.5, np.nan, np.nan, *[1, 0] * 4]
    np.testing.assert_array_equal(evening.within_one_file(case, log_odds, target), expected)


def test_identical_rows_stay_copies_whatever_the_labels_say():
    blocks = lone_pairs([COPY, *[8.0] * 25])
    assert blocks.log_odds(blocks.taught(np.zeros(26), False, seed=0))[0] == COPY


def test_a_word_that_tells_records_apart_is_learnt_and_one_that_does_not_is_forgiven():
    words = np.tile([11.0, 22.0], 50)
    blocks = lone_pairs(np.zeros(100), words)
    state = blocks.taught(np.where(np.arange(100) < 24, words == 11, np.nan), False, seed=0)
    assert blocks.log_odds(state)[-2:].tolist() == pytest.approx([1.6, -1.6], abs=0.5)


def test_the_curve_falls_where_labels_teach_and_the_advice_then_says_to_stop(monkeypatch):
    monkeypatch.setattr("erl_core.linkage.scoring.auto.correction.FEWEST_FOR_TREES", 1_000)
    match = np.arange(240) % 2 == 0
    curve = learning_curve(lone_pairs(np.where(match, -3.0, -9.0)), match.astype(float), False, seed=0)
    assert [(point["labels"], point["wrong"]) for point in curve] == [(0, 120), (40, 0), (80, 0), (160, 0)]
    assert "You can stop" in curve_advice(curve)
    assert "still learning" in curve_advice(curve[:2])


def test_an_answer_on_namesakes_teaches_nothing():
    a = load_records(pd.DataFrame({"id": ["x", "y"], "street": ["1 Mill Lane", "2 High Street"]}))
    streets, postcodes = ["1 Mill Lane", "1 Mill Lane", "2 High Street"], ["LS1 4AB", "YO7 2CD", "HU3 9EF"]
    b = load_records(pd.DataFrame({"id": ["p", "q", "r"], "street": streets, "postcode": postcodes}))
    inputs = make_inputs(a, b, Settings(fields=({"a": "street", "b": "street"},)))
    labels = Labels.of([("x", "p", True), ("x", "q", False), ("y", "r", True)])
    found = targets(inputs, Pairs(np.array([0, 0, 1]), np.arange(3)), labels)
    np.testing.assert_array_equal(found, [np.nan, np.nan, 1])


def told_apart_by_a_measure(size, strength, seed):
    """Pairs whose label-free scores say nothing, and a measure that says as much as `strength`."""
    rng, rows = np.random.default_rng(seed), np.arange(size)
    measure = rng.uniform(0.3, 0.7, size)
    match = rng.random(size) < expit(strength * (measure - 0.5))
    outcomes = pd.DataFrame({"name: words cosine": measure})
    return Blocks(Compared(Pairs(rows, rows), outcomes), Judged(rng.normal(0, 0.5, size), np.zeros(size))), match


@pytest.mark.parametrize("strength", [10, 200])
def test_after_a_hundred_labels_the_links_are_wrong_about_as_often_as_the_model_says(strength):
    said, wrong = [], []
    for seed in range(3):
        blocks, match = told_apart_by_a_measure(2_000, strength, seed)
        chance = expit(blocks.log_odds(blocks.taught(np.where(np.arange(2_000) < 100, match, np.nan), False, seed)))
        said.append(1 - chance[chance > 0.5].mean())
        wrong.append(1 - match[chance > 0.5].mean())
    assert np.mean(said) == pytest.approx(np.mean(wrong), abs=0.04)
