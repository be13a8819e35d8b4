import numpy as np
import pandas as pd
import pytest

from erl_core.domain.labels import Labels
from erl_core.domain.tasks import DEDUPE, LINK
from erl_core.evaluation import breakdowns, verdicts
from erl_core.evaluation.audit.estimator import Estimate, Interval
from erl_core.evaluation.evidence import Source, from_model, from_truth
from erl_core.evaluation.thresholds import at_thresholds, threshold_rows
from erl_core.evaluation.verdicts import TargetVerdict

# a1 has two partners, and a5 and a6 have none. Blocking never offered a4 its partner.
TRUTH = Labels.of(
    [("a1", "b1", True), ("a1", "b2", True), ("a2", "b3", True), ("a3", "b4", True), ("a4", "b5", True)],
    complete=[f"a{n}" for n in range(1, 7)],
)
CASES = pd.DataFrame(
    {
        "a_id": ["a1", "a2", "a3", "a4", "a5", "a6"],
        "b_id": ["b2", "b3", "b9", "", "b1", ""],
        "best_b_id": ["b2", "b3", "b9", "b7", "b1", ""],
        "probability": np.float32([0.95, 0.8, 0.7, 0.4, 0.6, 0]),
        "risk": [0.05, 0.2, 0.3, 0.4, 0.4, 0],
        "gap": [0.9, 0.8, 0.1, 0.2, 0.3, 0.0],
        "decided_by": ["scorer", "scorer", "scorer", "scorer", "clerk", "scorer"],
    }
)
CANDIDATES = pd.DataFrame(
    [
        ("a1", "b2", 1),
        ("a2", "b8", 1),
        ("a2", "b3", 2),
        ("a3", "b9", 1),
        ("a3", "b4", 3),
        ("a4", "b7", 1),
        ("a5", "b1", 1),
    ],
    columns=["a_id", "b_id", "block_rank"],
)
EXACT = from_truth(CASES, TRUTH)


def test_quartiles_hold_the_smallest_gaps_first():
    table = breakdowns.by_quartile(EXACT)
    assert table["records"].tolist() == [2, 2, 1, 1]
    assert table["gap_to"].tolist() == [0.1, 0.3, 0.8, 0.9]
    assert table["flr"].tolist() == table["mmr"].tolist() == [1, 1, 0, 0]


def test_records_that_a_run_learned_from_can_be_left_out():
    rates = EXACT.without(pd.Index(["a3", "a5"])).overall
    assert (rates.links, rates.flr.value, rates.mmr.value) == (2, 0, 1 / 3)


def test_the_model_expects_its_risks_as_errors():
    rates = from_model(CASES).overall
    assert (rates.flr.value, rates.mmr.value) == pytest.approx((0.95 / 4, 0.4 / (3.05 + 0.4)))


def test_a_lower_threshold_trades_missed_matches_for_false_links():
    table = threshold_rows(at_thresholds(EXACT, 0.5, lambda cases: from_truth(cases, TRUTH)))
    table = table.set_index("threshold").loc[[0.3, 0.7, 0.75, 0.9]]
    assert table["flr"].tolist() == pytest.approx([3 / 5, 1 / 3, 0, 0])
    assert table["mmr"].tolist() == pytest.approx([2 / 4, 2 / 4, 2 / 4, 3 / 4])


def test_the_floor_falls_as_blocks_reach_each_records_nearest_partner():
    assert breakdowns.by_k(EXACT, CANDIDATES, 3)["floor_mmr"].tolist() == [3 / 4, 2 / 4, 1 / 4]


def test_each_error_is_laid_to_blocking_scoring_or_a_clerk():
    table = breakdowns.by_source(EXACT, CANDIDATES)
    assert table.to_numpy().tolist() == [["Blocking", 0, 1], ["Scoring", 1, 1], ["Clerk", 1, 0]]


def test_review_mends_what_is_on_the_card_but_not_what_blocking_lost():
    table = breakdowns.review_gains(EXACT, np.array([3, 2, 1]), CANDIDATES, reviews=(0, 1, 2, 100, 500))
    assert table["reviews"].tolist() == [0, 1, 2, 3]
    assert table["flr"].tolist() == [2 / 4, 2 / 4, 1 / 4, 1 / 4]
    assert table["mmr"].tolist() == [2 / 4, 2 / 4, 1 / 4, 1 / 4]


def test_calibration_sets_the_models_word_beside_the_share_of_true_partners():
    table = breakdowns.calibration(EXACT)
    assert table["said"].tolist() == pytest.approx([0.4, 0.65, 0.8, 0.95])
    assert table["found"].tolist() == [0, 0, 1, 1]


def test_with_one_file_the_rates_are_one_minus_precision_and_recall():
    cases = pd.DataFrame({"a_id": list("12345"), "cluster_id": list("xxxyz")})
    rates = from_truth(cases, Labels.of([("1", "2", True), ("5", "4", True)], complete="12345")).overall
    assert (rates.flr.value, rates.mmr.value) == pytest.approx((2 / 3, 1 / 2))
    assert verdicts.headline(rates, Source.TRUTH, DEDUPE).startswith("66.7% of the 3 linked pairs are false")


def test_rare_values_are_pooled_and_blanks_form_a_group():
    groups = breakdowns.groups_of(pd.Series(["north"] * 6 + ["south"] * 9 + ["Ann's house", "", " "], dtype="str"))
    assert groups.value_counts().to_dict() == {"south": 9, "north": 6, "(other)": 1, "(blank)": 2}


def test_dates_and_numbers_are_grouped_in_ranges():
    groups = breakdowns.groups_of(pd.Series([f"{year}-03-07" for year in range(1951, 2001)], dtype="str"))
    assert list(groups[[0, 9, 10, 49]]) == ["up to 1960", "up to 1960", "over 1960 to 1970", "over 1990"]


def test_the_headline_gives_both_intervals_and_never_the_models_figure():
    rates = Estimate(9412, Interval(0.009, 0.004, 0.019), Interval(0.001, 0.0002, 0.03))
    assert verdicts.headline(rates, Source.AUDIT, LINK) == (
        "Between 0.4% and 1.9% of the 9,412 links are false, and between 0.02% and 3.0% of the true matches are missed."
    )
    assert "%" not in verdicts.headline(rates, Source.MODEL, LINK)


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        (0.02, Source.AUDIT, TargetVerdict.MET),
        (0.01, Source.AUDIT, TargetVerdict.CANNOT_TELL),
        (0.003, Source.AUDIT, TargetVerdict.NOT_MET),
        (0.5, Source.MODEL, TargetVerdict.CANNOT_TELL),
    ],
)
def test_a_target_is_settled_only_by_a_whole_interval(target, source, expected):
    assert verdicts.verdict(Interval(0.009, 0.004, 0.019), target, source) == expected


def test_a_model_estimate_outside_the_audits_interval_is_a_warning():
    audit = Estimate(100, Interval(0.2, 0.1, 0.3), Interval(0.02, 0.0, 0.05))
    [warning] = verdicts.contradictions(
        audit, Estimate(100, Interval(0.01, 0.01, 0.01), Interval(0.01, 0.01, 0.01)), LINK
    )
    assert warning.endswith("contradicts the model. False links (FLR): its 1.0% is too hopeful.")


@pytest.mark.parametrize(
    ("share", "target", "shown"),
    [(0.2264, 0.226, "22.64%"), (0.2264, 0.25, "22.6%"), (0.2256, 0.226, "22.6%"), (0.22556, 0.2256, "22.56%")],
)
def test_a_rate_beside_a_target_shows_which_side_it_is_on(share, target, shown):
    assert verdicts.percent(share, target) == shown
