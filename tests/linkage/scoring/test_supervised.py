"""What labels add, on made-up scores whose true odds are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Pairs
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.comparison.default import copy_outcomes
from erl_core.linkage.routing.advice import curve_advice
from erl_core.linkage.scoring.auto.columns import Columns
from erl_core.linkage.scoring.auto.model import COPY, Judged
from erl_core.linkage.scoring.auto.scorer import targets
from erl_core.linkage.scoring.auto.supervised import correction, posterior
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks
from erl_core.linkage.scoring.auto.supervised.label_debiasing import debiased
from erl_core.linkage.scoring.auto.supervised.learning_curve import learning_curve
from erl_core.linkage.scoring.auto.supervised.questions import choose

NAN = np.nan
COLUMNS = Columns(
    names=["name"], kinds=["text"], information=np.ones(1), log_chance=np.zeros((1, 8)), wording={}, records=1_000
)


def blocks_of(log_odds, size=1, cosine=0.5, words=0.0, **more):
    """Cases of `size` pairs each."""
    rows = np.arange(len(log_odds))
    measures = {
        "level": np.int8(2),
        "log frequency": -5.0,
        "trigrams cosine": cosine,
        "strange word, rarest of A": words,
    }
    outcomes = pd.DataFrame({f"name: {name}": values for name, values in (measures | more).items()}, index=rows)
    compared = Compared(Pairs(rows // size, rows + len(rows)), outcomes.assign(**{"names: swapped": 0}))
    return Blocks(compared, Judged(np.asarray(log_odds, float), np.zeros(len(rows))), COLUMNS)


def after(blocks, truth, known):
    """The log odds once the first so many pairs, or those of a mask, are labelled."""
    known = np.arange(len(truth)) < known if isinstance(known, int) else known
    state = correction.taught({}, blocks, np.where(known, truth, NAN), blocks, False, seed=0)
    return correction.corrected(state, blocks)


@pytest.mark.parametrize(("shift", "slope"), [(0, 1), (3, 1), (-2, 0.6)])
def test_a_known_shift_and_slope_are_recovered(shift, slope):
    rng = np.random.default_rng(0)
    log_odds = rng.uniform(-7, 7, 4_000)
    found = after(blocks_of(log_odds), rng.random(4_000) < expit(shift + slope * log_odds), 4_000)
    near = np.abs(shift + slope * log_odds) < 1.5
    assert found[near] == pytest.approx(shift + slope * log_odds[near], abs=0.5)


def test_without_a_change_every_score_stays_and_with_one_their_order_does():
    log_odds = np.linspace(-16, 16, 65)
    assert correction.changed(log_odds, np.zeros(65)) == pytest.approx(log_odds)
    for change in (-9, -3, 3, 9):
        assert (np.diff(correction.changed(log_odds, np.full(65, change))) >= 0).all()


def test_twenty_labels_rescue_a_run_whose_matches_all_score_far_too_low():
    match = np.arange(400) % 2 == 0
    blocks = blocks_of(np.where(match, -10.0, -12.0), cosine=np.where(match, 0.8, 0.3))
    assert ((after(blocks, match, 20) > 0) == match).all()


def test_one_slip_on_a_sure_link_changes_no_decision():
    log_odds = np.array([-6, -3, -1, -0.5, 0.5, 1, 3, 6, 9, 12])
    assert ((after(blocks_of(log_odds), (log_odds > 0) & (log_odds < 12), 10) > 0) == (log_odds > 0)).all()


def test_slips_among_many_answers_do_not_flatten_the_weights():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 3, (5_000, 1))
    answers = (rng.random(5_000) < expit(2 * x[:, 0])) ^ (rng.random(5_000) < 0.05)
    assert posterior.fit(x, np.zeros(5_000), answers * 1.0, np.ones(5_000)).mean == pytest.approx([2], abs=0.35)


def test_thinning_many_labels_leaves_the_odds_honest(monkeypatch):
    monkeypatch.setattr(correction, "MOST_PAIRS", 1_500)
    rng = np.random.default_rng(1)
    log_odds = rng.uniform(-7, 3, 8_000)
    match = rng.random(8_000) < expit(log_odds - 1)
    assert expit(after(blocks_of(log_odds), match, 8_000)).mean() == pytest.approx(match.mean(), abs=0.02)


@pytest.mark.parametrize(("chance", "threshold"), [(0.999, 0.5), (0.5, 0.33), (0.01, 0.25)])
def test_the_taught_threshold_is_half_the_f1_on_offer_but_never_links_long_shots(chance, threshold):
    assert correction.best_threshold(np.arange(100), np.full(100, logit(chance))) == threshold


def test_the_candidate_nearest_in_meaning_is_learnt_to_win_however_narrow_the_cosines():
    rng, rows = np.random.default_rng(0), np.arange(400)
    match = rows % 2 == rng.integers(2, size=200).repeat(2)
    meaning = {"embedding cosine": rng.uniform(0.5, 0.9, 200).repeat(2) + 0.04 * match}
    assert ((after(blocks_of(np.zeros(400), 2, **meaning), match, 100) > 0) == match)[100:].all()


def test_partners_found_by_search_do_not_teach_that_all_candidates_beyond_the_card_match():
    rows = np.arange(1_200)
    beyond, found = rows % 4 == 3, rows % 80 == 3
    blocks = blocks_of(np.where(beyond, -3.0, -1.0), 4, cosine=np.where(beyond, 0.9, 0.3))
    assert expit(after(blocks, found, ~beyond | found)[beyond]).mean() == pytest.approx(0.05, abs=0.03)


@pytest.mark.parametrize("one_file", [False, True])
@pytest.mark.parametrize("answer", [0, 1])
def test_an_answer_on_one_pair_says_nothing_of_the_records_other_pairs(one_file, answer):
    target = np.array([answer, NAN, NAN, NAN])
    np.testing.assert_array_equal(debiased(np.zeros(4, int), np.array([1.0, -1, -2, -3]), target, one_file), target)


def test_a_list_of_known_matches_does_not_teach_that_every_pair_is_one():
    best = np.arange(400) % 2 == 0
    assert ((after(blocks_of(np.where(best, 1.0, -1.0), 2), best, best) > 0) == best).all()


def test_in_one_file_cluster_mates_far_down_a_block_teach_nothing_unless_the_whole_block_is_labelled():
    log_odds, case = np.tile([5.0, 4, 3, 2, 1, 0, -1, -2], 2), np.arange(16) // 8
    target = np.array([1, 1, 0, 1, 1, NAN, NAN, 1, *[1, 0] * 4])
    expected = [1, 1, 0, 1, 1, 0.5, NAN, NAN, *[1, 0] * 4]
    np.testing.assert_array_equal(debiased(case, log_odds, target, one_file=True), expected)


def test_identical_rows_stay_copies_whatever_the_labels_say():
    assert after(blocks_of([COPY, *[8.0] * 25]), np.zeros(26), 26)[0] == COPY


def test_a_word_that_tells_records_apart_is_learnt_and_one_that_does_not_is_forgiven():
    words = np.tile([11.0, 22.0], 50)
    forgiven, telling = after(blocks_of(np.zeros(100), words=words), words == 11, 24)[-2:]
    assert forgiven > 1.5 and telling < -1.5


def test_the_curve_falls_where_labels_teach_and_the_advice_then_says_to_stop():
    match = np.arange(240) % 2 == 0
    curve = learning_curve(blocks_of(np.where(match, -3.0, -9.0)), match.astype(float), False, seed=0)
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
    np.testing.assert_array_equal(found, [NAN, NAN, 1])


@pytest.mark.parametrize("strength", [10, 200])
def test_after_a_hundred_labels_the_links_are_wrong_about_as_often_as_the_model_says(strength):
    said, wrong = [], []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        measure = rng.uniform(0.3, 0.7, 2_000)
        match = rng.random(2_000) < expit(strength * (measure - 0.5))
        chance = expit(after(blocks_of(rng.normal(0, 0.5, 2_000), cosine=measure), match, 100))
        said.append(1 - chance[chance > 0.5].mean())
        wrong.append(1 - match[chance > 0.5].mean())
    assert np.mean(said) == pytest.approx(np.mean(wrong), abs=0.05)


def test_a_batch_asks_about_each_kind_of_pair_and_counts_the_pairs_of_that_kind():
    kind = np.repeat([0, 1, 2], [300, 200, 100])
    blocks = blocks_of(np.array([0.0, 5, -5])[kind], cosine=np.array([0.5, 0.9, 0.2])[kind], words=kind + 1.0)
    learnt = correction.Learnt.of(blocks, np.full(600, NAN), blocks, True, seed=0)
    chosen = choose(learnt, blocks, np.ones(600, bool), True, 4)
    assert {kind[one.row] for one in chosen} == {0, 1, 2}
    assert all((kind[one.like_it] == kind[one.row]).all() and len(one.like_it) == 2 for one in chosen)
    assert all(one.pairs >= (kind == kind[one.row]).sum() for one in chosen)


def test_the_members_of_one_cluster_are_trusted_as_one_example():
    blocks, rows = blocks_of(np.full(20, -2.0)), np.arange(20)
    chained = replace(blocks, compared=Compared(Pairs(rows, rows + 1), blocks.compared.outcomes))
    apart, together = (correction.Learnt.of(own, np.ones(20), own, True, seed=0) for own in (blocks, chained))
    assert (apart.trust, together.trust) == pytest.approx((400 / 425, 1 / 26))
    assert together.threshold(rows, np.full(20, -9.0), True) == 0.49


def test_the_spread_follows_how_far_off_the_answers_show_the_run_to_be():
    x, offset = np.full((10, 1), 3.0), np.full(10, 6.0)
    right, wrong = (posterior.fit(x, offset, np.full(10, said), np.ones(10)).spread for said in (1.0, 0.0))
    assert right < posterior.fit(x[:0], offset[:0], offset[:0], offset[:0]).spread < 2 < wrong


@pytest.mark.parametrize("one_file", [True, False])
def test_labels_reach_the_least_likely_pairs_only_among_the_texts_of_one_file(one_file):
    blocks = blocks_of([-9.0, -14.0, COPY, -30.0], 2)
    outcomes = blocks.compared.outcomes.assign(**copy_outcomes(np.ones(4), np.ones(4)) if one_file else {})
    worded = COLUMNS.model_copy(update={"wording": {"name": 1.0}})
    blocks = Blocks(Compared(blocks.compared.pairs, outcomes), blocks.judged, worded)
    assert blocks.is_open.tolist() == [True, one_file, False, one_file]
