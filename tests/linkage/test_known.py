"""From labels to what is known of any pair."""

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Pairs
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.known import judged_matches, judged_truth, known_matches, known_truth
from erl_core.linkage.tuning.gate import wrong_decisions
from erl_core.linkage.tuning.pairs import tuning_pairs

IDS = "abcdefg"
LABELS = Labels.of([("a", "b", True), ("c", "b", True), ("d", "a", False), ("e", "f", True)], complete="f")


def table(text):
    return pd.DataFrame([(pair[0], pair[1:]) for pair in text.split()], columns=["a_id", "b_id"], dtype="str")


def inputs_of(one_file):
    a, b = (load_records(pd.DataFrame({"id": list(IDS), "name": list(IDS)})) for _ in "ab")
    return make_inputs(a, a if one_file else b, Settings(fields=({"a": "name", "b": "name"},)))


def known(text, one_file, of_table=known_truth, of_rows=known_matches):
    pairs = table(text)
    rows = Pairs(*(pairs[end].map(IDS.index).to_numpy() for end in pairs))
    by_id = of_table(pairs, LABELS, one_file)
    np.testing.assert_array_equal(of_rows(inputs_of(one_file), rows, LABELS), by_id)
    return "".join("?" if np.isnan(value) else str(int(value)) for value in by_id)


def test_in_one_file_a_pair_has_no_direction_and_labels_add_up():
    assert known("ab ba ac ad dc fe eg ge dg ag", one_file=True) == "11100100??"


def test_pairs_that_only_follow_from_the_labels_teach_nothing():
    assert known("ab ba ac da dc fe fg ge", True, judged_truth, judged_matches) == "1??0?10?"


def test_in_two_files_only_the_listed_pairs_and_complete_records_are_known():
    assert known("ab ba ac ad da fe eg", one_file=False) == "1???00?"


def test_a_decision_is_graded_alike_from_either_end_of_a_pair():
    assert wrong_decisions(table("fe b ad ca g"), LABELS, one_file=True).tolist() == [False, True, True, False, False]


def test_a_partner_labelled_from_its_other_end_is_never_a_negative_for_fine_tuning():
    pairs, match = tuning_pairs(inputs_of(True), table("fe fg"), LABELS, most=100, seed=0)
    negatives = {IDS[a] + IDS[b] for a, b in zip(pairs.a[~match], pairs.b[~match], strict=True)}
    assert "fg" in negatives and "fe" not in negatives
