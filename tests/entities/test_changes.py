"""What differs between two versions of a file, and what follows from that."""

import pandas as pd
import pytest

from erl_core.domain.labels import Labels
from erl_core.domain.settings.fields import Kind
from erl_core.entities.changes import link_changes
from erl_core.entities.cluster_ids import keep_ids
from erl_core.entities.reopening import Delta, delta, reopened
from erl_core.intake.records import load_records


def links(text):
    return pd.DataFrame([pair.split("-") for pair in text.split()], columns=["a_id", "b_id"], dtype="str")


def clusters(text):
    return links(text).set_index("a_id")["b_id"]


def change(added="", changed="", removed=""):
    return Delta(*(pd.Index(ids.split(), dtype="str") for ids in (added, changed, removed, "")))


def test_links_are_new_changed_or_withdrawn():
    changes = link_changes(
        links("same-1 moved-2 lost-3 gained- gone-4"), links("gained-5 moved-6 same-1 lost- added-7")
    )
    assert sorted(changes.itertuples(index=False, name=None)) == [
        ("changed", "moved", "6", "2"),
        ("new", "added", "7", ""),
        ("new", "gained", "5", ""),
        ("withdrawn", "gone", "", "4"),
        ("withdrawn", "lost", "", "3"),
    ]


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ("a-a b-a", "b-b a-b", "b-a a-a"),  # another row order
        ("a-a", "new-new a-new", "new-a a-a"),
        ("a-a b-a c-a", "b-b c-b a-a", "b-b c-b a-a"),  # the name stays with its record
        ("a-a b-a c-a d-a", "b-b c-c d-c", "b-b c-a d-a"),  # or with the largest part
        ("a-a b-b c-b", "a-a b-a c-a", "a-b b-b c-b"),
        ("a-a b-b", "b-b a-b", "b-a a-a"),  # a tie does not go by row order
    ],
)
def test_clusters_keep_their_ids(before, now, expected):
    assert keep_ids(clusters(now), clusters(before)).to_dict() == clusters(expected).to_dict()


def test_only_a_real_change_in_a_compared_column_counts(tmp_path):
    columns = ["id", "name", "born", "note"]
    before = [
        ["1", "Ann", "1984-03-27", "x"],
        ["2", "Bo", "1990-01-13", "x"],
        ["3", "Cy", "", "x"],
        ["4", "Di", "", ""],
    ]
    after = [["5", "Ed", "", ""], ["3", "Cy", "01/02/2003", "x"], ["2", "Bob", "13/01/1990", "x"]]
    after += [["1", " ANN", "27/03/1984", "other"]]
    files = (load_records(pd.DataFrame(rows, columns=columns)) for rows in (before, after))
    delta(*files, {"name": Kind.NAME, "born": None}).write(tmp_path / "delta.parquet")
    found = Delta.read(tmp_path / "delta.parquet")
    assert [list(ids) for ids in (found.added, found.changed, found.removed)] == [["5"], ["3", "2"], ["4"]]


@pytest.mark.parametrize(
    ("kind", "edits", "changed"), [(Kind.NUMBER, 90, 0), (Kind.NUMBER, 30, 30), (Kind.CODE, 90, 90)]
)
def test_a_number_that_moves_nearly_everywhere_is_no_change_of_identity(kind, edits, changed):
    before = pd.DataFrame({"id": range(100), "x": range(1, 101)})
    after = before.assign(x=before["x"] + 500 * (before.index < edits))
    found = delta(load_records(before), load_records(after), {"x": kind})
    assert (len(found.changed), list(found.moving)) == (changed, [] if changed else ["x"])


def test_an_answer_reopens_only_for_a_cause():
    matches = [(a_id, b_id, True) for a_id, b_id in links("edited-1 moved-2 left-3 kept-4").itertuples(index=False)]
    no_matches = [(a_id, "5", False) for a_id in ("arrival", "faint", "forbidden", "old", "removed")]
    rows = [
        ("arrival", "9", 0.4, ""),
        ("faint", "9", 0.01, ""),
        ("forbidden", "9", 0.9, "never"),
        ("old", "6", 0.9, ""),
    ]
    rows += [("kept", "9", 0.9, ""), ("unanswered", "9", 0.9, ""), ("imported", "9", 0.0, "always")]
    candidates = pd.DataFrame(rows, columns=["a_id", "b_id", "probability", "rule"])
    a, b = change(changed="edited unanswered", removed="removed"), change(added="9", changed="2", removed="3")
    again = reopened(Labels.of(matches + no_matches, complete=["imported"]), a, b, candidates)
    assert dict(again.itertuples(index=False)) == {
        "edited": "a compared value of the record changed",
        "moved": "a compared value of its partner changed",
        "left": "its partner is no longer in the file",
        "arrival": "a plausible new candidate arrived",
        "imported": "a plausible new candidate arrived",
    }
