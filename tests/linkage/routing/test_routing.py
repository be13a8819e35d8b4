import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from erl_core.domain.labels import Labels
from erl_core.domain.settings.neural import Route, Routing
from erl_core.linkage.routing.advice import advise
from erl_core.linkage.routing.routes import clerks_cases, gap_quartiles, hard_cases, within_allowance

CASES = pd.DataFrame(
    {
        "gap": [0.9, 0.1, 0.5, 0.0, 1.0, 0.3],
        "risk": [0.1, 0.4, 0.3, 0.0, 0.0, 0.2],
        "linked": [True, True, False, True, True, False],
    }
)
QUARTILES = [0.2, 0.6, 0.95]


@pytest.mark.parametrize(
    ("by", "value", "rows"),
    [
        ("none", 0, []),
        ("quartile", 1, [3, 1]),
        ("quartile", 4, [3, 1, 5, 2, 0, 4]),
        ("gap", 0.5, [3, 1, 5]),
        ("risk", 0.3, [1, 2]),
        ("budget", 3, [1, 2, 5]),
        ("budget", 99, [1, 2, 5, 0, 3, 4]),
        # Four links and 3.5 + 0.5 expected matches. Both rates start at 0.5 / 4; two cases leave 0.1 / 4 and 0.2 / 4.
        ("error-rate", 0.13, []),
        ("error-rate", 0.06, [1, 2]),
        ("error-rate", 0.03, [1, 2, 5]),
    ],
)
def test_each_route_takes_its_hardest_cases_first(by, value, rows):
    assert hard_cases(CASES, Route(by=by, value=value), "risk", QUARTILES).tolist() == rows


def test_a_least_number_tops_up_a_route_but_never_beyond_a_quarter():
    assert hard_cases(CASES, Route(by="risk", value=0.9, at_least=50), "risk", QUARTILES).tolist() == [1]


def test_answers_count_against_the_clerks_budget_and_are_not_asked_again():
    routing, settled = Routing(clerks=Route(by="budget", value=3)), np.arange(6) == 1
    assert clerks_cases(CASES, routing, QUARTILES, settled, answered=1).tolist() == [2, 5]
    assert clerks_cases(CASES, routing, QUARTILES, settled, answered=7).tolist() == []


def test_cut_offs_come_from_the_training_cases_unless_those_came_from_the_queue():
    cases = pd.DataFrame({"a_id": [f"a{row}" for row in range(101)], "gap": np.linspace(0, 1, 101)})
    pairs = [(a_id, "b", True) for a_id in cases["a_id"][:41]]
    assert gap_quartiles(cases, Labels.of(pairs)) == pytest.approx([0.1, 0.2, 0.3])
    assert gap_quartiles(cases, Labels.of(pairs, origin="queue")) == pytest.approx([0.25, 0.5, 0.75])


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=40), st.integers(0, 200))
def test_the_cross_encoder_gets_the_hardest_cases_that_fit_a_quarter_of_the_pairs(pairs_of_case, candidate_pairs):
    pairs, rows = np.array(pairs_of_case), np.arange(len(pairs_of_case))[::-1]
    taken = within_allowance(rows, pairs, Routing(), candidate_pairs)
    assert taken.tolist() == rows[: len(taken)].tolist()
    assert pairs[taken].sum() <= candidate_pairs / 4
    assert len(taken) == len(rows) or pairs[rows[: len(taken) + 1]].sum() > candidate_pairs / 4


@pytest.mark.parametrize(("by", "value"), [("quartile", 0), ("quartile", 1.5), ("budget", 2.5), ("risk", 30)])
def test_a_value_that_does_not_suit_its_route_is_refused(by, value):
    with pytest.raises(ValidationError):
        Route(by=by, value=value)


@pytest.mark.parametrize(
    ("corrected", "learned", "ahead", "refit", "review"),
    [
        ([], 0, 12.0, False, True),
        ([], 500, 0.4, False, False),
        ([True] * 24, 0, 5.0, False, True),
        ([True] * 25, 0, 5.0, True, True),
        ([True] * 25, 1000, 5.0, False, True),
        ([True] * 10 + [False] * 50, 100, 9.0, True, False),
        ([False] * 59 + [True], 100, 0.0, True, True),
        ([False] * 60, 100, 9.0, False, False),
    ],
)
def test_advice_follows_what_clerks_found_before_what_the_model_expects(corrected, learned, ahead, refit, review):
    advice = advise(np.array(corrected, dtype=bool), np.ones(len(corrected), dtype=bool), learned, ahead)
    assert (advice.refit, advice.review) == (refit, review)


def test_imported_labels_that_correct_nothing_do_not_end_the_review_of_hard_cases():
    nothing = np.zeros(60, dtype=bool)
    assert advise(nothing, nothing, 100, 9.0).review
