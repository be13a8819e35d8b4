"""The sentences over the charts of Results and Train."""

import pandas as pd

from erl_core.charts import readings


def test_the_histograms_say_how_many_cases_are_clear_tied_and_in_doubt():
    bins = pd.DataFrame(
        {"low": [-2.25, -1, 1.75, 2], "kind": ["sure", "doubtful", "tie", "linked"], "cases": [2, 3, 1, 4]}
    )
    assert readings.probabilities(bins, 0.25).startswith("60% of the cases are clear")
    assert readings.gaps(bins) == "The model finds 1 real tie, and leaves 3 more unlinked in doubt."


def test_a_pairs_reasons_name_the_strongest_field_on_each_side_and_no_faint_one():
    weights = pd.DataFrame({"field": ["name", "born", "town", "sex"], "weight": [3, 6, -2, -0.5]})
    assert readings.evidence(weights, 5) == (
        "“born” speaks most for a match. “town” speaks most against a match. "
        "The bars total +6.5; this pair needs +5.0 for even odds."
    )
    assert readings.evidence(weights[3:], None) == "Nothing speaks clearly for a match, or against one."


def test_the_loss_is_said_to_fall_only_when_its_average_does():
    assert readings.loss([1, 0.8, *[0.5] * 16, 0.1, 0.3]).startswith("The loss fell from 0.90 to 0.20")
    assert "no better" in readings.loss([1, 0.2, *[0.5] * 16, 1, 0.2])
    assert "no better" in readings.loss([0.7])
