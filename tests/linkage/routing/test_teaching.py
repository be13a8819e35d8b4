import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from erl_core.linkage.routing.teaching import across_scores, in_turns


def candidates(log_odds):
    ids = np.arange(len(log_odds)).astype(str)
    return pd.DataFrame({"a_id": ids, "b_id": np.char.add("b", ids), "probability": expit(log_odds)})


def test_a_quick_check_spans_both_sides_of_the_cut_though_nearly_all_cases_are_sure():
    log_odds = np.concatenate([np.linspace(-8, 8, 200), np.full(5_000, 15.0)])
    asked = log_odds[across_scores(candidates(log_odds), 0.5, False).astype(int)]
    assert len(asked) == 20
    assert (asked < -2).any() and (np.abs(asked) < 2).sum() >= 4 and (asked > 10).any()


@pytest.mark.parametrize("size", [1, 19, 20, 21, 300])
@pytest.mark.parametrize("one_file", [False, True])
def test_no_case_is_asked_twice_however_lopsided_the_scores(size, one_file):
    log_odds = np.where(np.arange(size) < 2, 0.1, -np.random.default_rng(size).exponential(30, size))
    asked = across_scores(candidates(log_odds), 0.5, one_file)
    assert asked.is_unique and len(asked) == min(size, 20)


def test_the_kinds_of_hard_case_take_turns():
    cases = pd.DataFrame({"b_id": ["", "", "", "x", "y"], "risk": [0.49, 0.48, 0.47, 0.4, 0.3], "probability": 0.5})
    assert in_turns(np.arange(5), cases.assign(gap=0.5)).tolist() == [0, 3, 1, 4, 2]
