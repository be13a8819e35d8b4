import pandas as pd
import pytest

from erl_core import InputError
from erl_core.intake.labels import read_labels
from erl_core.workflows.label_files import given_labels

A, B = pd.Index(["a1", "a2", "a3"]), pd.Index(["b1", "b2", "007"])


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (tmp_path / "labels.csv").write_text(text)
        labels = read_labels(tmp_path / "labels.csv", A, B, **options)
        return labels.pairs[["a_id", "b_id", "match"]].to_numpy().tolist(), list(labels.complete)

    return from_text


def test_listed_records_are_complete_and_a_blank_means_no_partner(read):
    assert read("x,y\na1,b1\na1,007\na2,\n") == ([["a1", "b1", True], ["a1", "007", True]], ["a1", "a2"])


def test_a_label_column_makes_rows_single_judgements(read):
    assert read("x,y,label\na1,b1,1\na2,b1,0\n") == ([["a1", "b1", True], ["a2", "b1", False]], [])


def test_in_truth_every_record_is_complete(read):
    assert read("x,y\na1,b1\n", truth=True) == ([["a1", "b1", True]], ["a1", "a2", "a3"])


def test_a_first_row_of_ids_is_not_taken_for_a_header(read):
    assert read("a1,b1\na2,b2\n")[0] == [["a1", "b1", True], ["a2", "b2", True]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\na1,b1\na9,b2\n", "row 3: “a9” is not an id in file A"),
        ("x,y\na1,7\n", "row 2: “7” is not an id in file B"),
        ("x,y\nb1,a1\n", "has the ids of file B in its first column"),
        ("x,y,label\na1,b1,maybe\n", "row 2: the label is neither 1 nor 0"),
        ("x,y,label\na1,b1,1\na1,b1,0\n", "row 3: this pair is labelled both 1 and 0"),
        ("x\na1\n", "needs two columns"),
        ("x,y\n", "has a header but no labels"),
    ],
)
def test_bad_labels_get_a_message_that_names_the_row(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("resolve", "text", "warning", "kept"),
    [
        (None, "x,y,label\na1,a2,1\na2,a3,1\na1,a3,0\n", "rows 2, 3 and 4 contradict each other", 0),
        ("best", "x,y,label\na1,b1,1\na2,b2,1\na1,b1,0\n", "rows 2 and 4 contradict each other", 1),
        ("best", "x,y\na1,b1\na1,\n", "rows 2 and 3 contradict each other", 0),
        ("one-to-one", "x,y\na1,b1\na2,b1\na3,b2\n", "rows 2 and 3 contradict each other, or one-to-one", 1),
        ("best", "x,y\na1,b1\na1,b2\n", "rows 2 and 3 give a record several partners", 1),
        ("best", "x,y,label\na1,b1,1\na1,,0\na2,b1,1\n", None, 2),
    ],
)
def test_a_run_names_the_rows_that_cannot_hold_and_keeps_the_others(resolve, text, warning, kept, tmp_path):
    (tmp_path / "labels.csv").write_text(text)
    labels, warnings = given_labels(tmp_path / "labels.csv", A, B if resolve else A, resolve)
    assert ([warning in one for one in warnings], len(labels)) == ([True] * bool(warning), kept)
