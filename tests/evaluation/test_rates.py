import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import pair_confusion_matrix

from erl_core.domain.labels import Labels
from erl_core.evaluation.clusters import cluster_rates
from erl_core.evaluation.rates import floor_mmr, link_rates, quartiles

# a1 has two partners and a5 and a6 have none.
TRUTH = Labels.of(
    [("a1", "b1", True), ("a1", "b2", True), ("a2", "b3", True), ("a3", "b4", True), ("a4", "b5", True)],
    complete=[f"a{n}" for n in range(1, 7)],
)
# Right, right, wrong with a partner elsewhere, missed, wrong with no partner, rightly unlinked.
CASES = pd.DataFrame(
    {
        "a_id": ["a1", "a2", "a3", "a4", "a5", "a6"],
        "b_id": ["b2", "b3", "b9", "", "b1", ""],
        "best_b_id": ["b2", "b3", "b9", "b5", "b1", ""],
        "probability": np.float32([0.9, 0.8, 0.7, 0.4, 0.6, 0]),
        "gap": [0.9, 0.8, 0.1, 0.2, 0.3, 0.0],
    }
)


def test_a_link_to_any_true_partner_is_correct_and_a_wrong_link_counts_in_both_rates():
    rates = link_rates(CASES, TRUTH)
    assert (rates.links, rates.correct, rates.matchable) == (4, 2, 4)
    assert (rates.flr, rates.mmr, rates.f1) == (0.5, 0.5, 0.5)


def test_pair_rates_count_every_true_pair_and_all_of_a_times_b():
    rates = link_rates(CASES, TRUTH, b_size=10)
    assert (rates.fnr, rates.fdr, rates.fpr) == (3 / 5, 2 / 4, 2 / 55)
    assert link_rates(CASES, TRUTH).fpr is None


def test_with_ranks_the_record_rates_use_rank_one_and_the_pair_rates_every_row():
    links = pd.DataFrame({"a_id": ["a1", "a1", "a2", "a2"], "b_id": ["b1", "b2", "b3", "b9"], "rank": [1, 2, 2, 1]})
    rates = link_rates(links, TRUTH)
    assert (rates.flr, rates.mmr, rates.fdr, rates.fnr) == (1 / 2, 3 / 4, 1 / 4, 2 / 5)


def test_only_records_whose_truth_is_complete_are_counted():
    rates = link_rates(CASES, TRUTH.only(["a1", "a4"]))
    assert (rates.records, rates.flr, rates.mmr) == (2, 0, 0.5)


def test_no_links_means_no_false_links_and_every_match_missed():
    rates = link_rates(CASES.iloc[:0], TRUTH)
    assert (rates.flr, rates.fdr, rates.mmr, rates.f1) == (0, 0, 1, 0)


def test_quartiles_hold_the_smallest_gaps_first():
    table = quartiles(CASES, TRUTH)
    assert table["cases"].tolist() == [2, 2, 1, 1]
    assert table["gap_to"].tolist() == [0.1, 0.3, 0.8, 0.9]
    assert table["flr"].tolist() == table["mmr"].tolist() == [1, 1, 0, 0]


def test_equal_gaps_still_give_four_equal_quartiles():
    assert quartiles(pd.DataFrame({"gap": [1.0] * 8}))["cases"].tolist() == [2, 2, 2, 2]


def test_the_floor_falls_as_blocks_reach_each_records_nearest_partner():
    rows = [("a1", "b1", 1), ("a1", "b2", 2), ("a2", "b7", 1), ("a2", "b8", 2), ("a2", "b3", 3), ("a3", "b9", 1)]
    table = floor_mmr(pd.DataFrame(rows, columns=["a_id", "b_id", "block_rank"]), TRUTH)
    assert table["floor_mmr"].tolist() == [3 / 4, 3 / 4, 2 / 4]


def test_clusters_are_scored_over_pairs_and_by_b_cubed():
    truth = Labels.of([("1", "2", True), ("4", "5", True)], complete="12345")
    rates = cluster_rates(pd.DataFrame({"id": list("1234"), "cluster_id": list("xxxy")}), truth)
    assert (rates.precision, rates.recall) == pytest.approx((1 / 3, 1 / 2))
    assert rates.bcubed_precision == pytest.approx((2 / 3 + 2 / 3 + 1 / 3 + 1 + 1) / 5)
    assert rates.bcubed_recall == pytest.approx((1 + 1 + 1 + 1 / 2 + 1 / 2) / 5)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=5, max_size=20))
def test_pairwise_rates_agree_with_scikit_learn_when_the_truth_is_only_a_chain(groups):
    actual, found = map(list, zip(*groups, strict=True))
    ids = pd.Series([str(n) for n in range(len(groups))])
    chain = [(a, b, True) for a, b in zip(ids, ids.groupby(actual).shift(), strict=True) if isinstance(b, str)]
    rates = cluster_rates(pd.DataFrame({"id": ids, "cluster_id": found}), Labels.of(chain, complete=ids))
    (_, false), (missed, right) = pair_confusion_matrix(actual, found)
    assert (rates.precision, rates.recall) == pytest.approx((right / (right + false), right / (right + missed)))
