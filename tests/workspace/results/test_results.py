"""The services behind the Results screen, on scores that are small enough to check by hand."""

import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import Replace, Source
from erl_core.domain.settings.merge import MergeRule
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.projects.services.outputs import choose_columns
from erl_core.workspace.results.services import merging
from erl_core.workspace.results.services.correcting import accept_links, give_partner, reject_links
from erl_core.workspace.results.services.exports import export_unlinked, result_tables
from erl_core.workspace.results.services.reasons import pair_verdict
from erl_core.workspace.results.services.results import (
    find_links,
    overview,
    score_spread,
    threshold_effect,
)
from erl_core.workspace.results.store.results import Counts, LinkFilter
from erl_core.workspace.review.services.labels import corrections, undo_correction
from erl_core.workspace.runs.services.thresholds import start_threshold
from tests.harness.projects import make_project
from tests.harness.scores import named, result_of

A = pd.DataFrame(
    {"id": ["a1", "a2", "a3", "a4", "a5", "a6"], "name": ["Zoë Ng", "Bo Li", "Cy Ray", "Di", "Ed", "100%"]}
)
B = pd.DataFrame({"id": ["b1", "b2", "b3", "b4", "b5"], "name": ["Zoe Ng", "Bob Li", "Si Ray", "Dee", "Flo"]})
SCORES = [
    ("a1", "b1", 1.0),
    ("a1", "b2", 0.7),
    ("a2", "b2", 0.62),
    ("a3", "b3", 0.41),
    ("a3", "b2", 0.33),
    ("a4", "b4", 0.9, "never"),
    ("a5", "b5", 0.22, "always"),
]
DONORS = pd.DataFrame({"id": ["r1", "r2", "r3", "r4", "r5"], "name": ["Al", "Zoë", "Zoe", "Zo", "Alf"], "gifts": "2"})
DUPLICATES = [("r2", "r3", 0.9), ("r2", "r4", 0.9), ("r3", "r4", 0.4), ("r1", "r5", 0.3)]


@pytest.fixture
def project(scored):
    return scored(A, B, SCORES, review=["a2", "a3"])


@pytest.fixture
def donors(scored):
    return scored(DONORS, None, DUPLICATES)


def exported(actor, project, *columns):
    return pd.concat(result_tables(actor, project, *columns), ignore_index=True)


def partners(actor, project):
    return " ".join(b_id or "-" for b_id in exported(actor, project)["b_id"])


def cluster_ids(actor, project):
    return " ".join(exported(actor, project)["cluster_id"])


def test_counts_and_summaries(actor, project):
    assert overview(actor, project).counts == Counts(records=6, linked=3, partners=3, waiting=2, by_clerk=0)
    spread = score_spread(actor, project)
    bins = spread.histograms.query("measure == 'probability'")
    # The odds of 0.22, 0.41 and 0.62 are 10 to the power of -0.55, -0.16 and 0.21.
    assert bins[["low", "kind", "cases"]].to_numpy().tolist() == [
        [-6, "sure", 2],
        [-0.75, "linked", 1],
        [-0.25, "tie", 1],
        [0, "linked", 1],
        [5.75, "linked", 1],
    ]
    examples = {name: " ".join(some["a_id"]) for name, some in spread.examples.items()}
    assert examples == {"Q1": "a6 a3", "Q2": "a5 a1", "Q3": "a2", "Q4": "a4", "Real ties": "a3"}
    assert spread.quarters["gap_to"].tolist() == pytest.approx([0.08, 0.3, 0.62, 0.9])
    assert spread.quarters[["sure", "ties"]].to_numpy().tolist() == [[1, 1], [0, 0], [0, 0], [1, 0]]


def test_links_are_filtered_ordered_and_searched(actor, project):
    expected = {
        LinkFilter(): "a1 a2 a5",
        LinkFilter(show="unlinked"): "a3 a4 a6",
        LinkFilter(show="rule"): "a4 a5",
        LinkFilter(show="waiting", order="risk"): "a3 a2",
        LinkFilter(show="all", probability=(0.4, 0.7), order="gap"): "a3 a2",
        LinkFilter("NG ZOÉ"): "a1",
        LinkFilter("bob"): "a2",
        LinkFilter("b3", show="all"): "a3",
        LinkFilter("%", show="all"): "a6",
        LinkFilter("' OR 1=1 --", show="all"): "",
    }
    assert {wanted: " ".join(find_links(actor, project, wanted).table["a_id"]) for wanted in expected} == expected
    [cell] = find_links(actor, project, LinkFilter("bob")).table.loc[0, "cells"]
    assert ["".join(text for text, _ in side) for side in (cell.record_pieces, cell.pieces)] == ["Bo Li", "Bob Li"]


def test_pages_hold_each_link_once(actor, scored):
    file = pd.DataFrame({"id": [f"x{n:03}" for n in range(120)], "name": "same"})
    project = scored(file, file.copy(), [(key, key, 0.9) for key in file["id"]])
    pages = [find_links(actor, project, LinkFilter(order="risk"), page) for page in range(3)]
    assert [(len(page.table), page.total) for page in pages] == [(50, 120), (50, 120), (20, 120)]
    assert [a_id for page in pages for a_id in page.table["a_id"]] == list(file["id"])


def test_corrections_change_the_export_and_can_be_undone(actor, project):
    accept_links(actor, project, [("a3", "b3"), ("a4", "b4"), ("a6", "")])
    reject_links(actor, project, [("a2", "b2")])
    give_partner(actor, project, "a1", "b5")
    assert partners(actor, project) == "b5 - b3 b4 b5 -"
    assert list(exported(actor, project)["status"]) == ["linked", "confirmed non-match", *["linked"] * 3, "unlinked"]
    for batch in corrections(actor, project)["batch"]:
        undo_correction(actor, project, batch)
    assert partners(actor, project) == "b1 b2 - - b5 -"
    assert list(exported(actor, project)["status"][1:3]) == ["awaiting review"] * 2


def test_an_unknown_partner_is_refused(actor, project):
    with pytest.raises(InputError, match="b9"):
        give_partner(actor, project, "a1", "b9")
    assert corrections(actor, project).empty


def test_exports_carry_the_values_as_they_stood_in_the_file(actor, scored):
    a = A.assign(status=["007", "=1+1", "", "NA", "x", "y"])
    project = scored(a, B, SCORES, review=["a3"], a=Source(prepare=(Replace(column="name", find="o", by="0"),)))
    links = exported(actor, project, ("name", "status"), ("name",))
    assert links.loc[[1, 3], "status":].to_dict("list") == {
        "status": ["linked", "unlinked"],
        "name_a": ["Bo Li", "Di"],
        "status_a": ["=1+1", "NA"],
        "name_b": ["Bob Li", ""],
    }
    unlinked = {side: pd.concat(export_unlinked(actor, project, side).content).to_dict("list") for side in "ab"}
    assert unlinked["a"]["status_original"] == ["", "NA", "y"]
    assert unlinked["b"] == {"id": ["b3", "b4"], "status": ["awaiting review", "unlinked"], "name": ["Si Ray", "Dee"]}
    with pytest.raises(InputError, match="no column “nme” to export"):
        result_tables(actor, project, ("nme",))


def test_an_export_without_rows_still_has_its_columns(actor, scored):
    project = scored(A.head(1), B.head(1), SCORES[:1])
    assert pd.concat(export_unlinked(actor, project, "b").content).to_dict("list") == {
        "id": [],
        "status": [],
        "name": [],
    }


def test_the_threshold_changes_what_its_preview_showed(actor, project):
    assert list(threshold_effect(actor, project, 0.1).table["a_id"]) == ["a3"]
    assert list(threshold_effect(actor, project, 0.8).table["a_id"]) == ["a2"]
    start_threshold(actor, project, 0.8)
    wait_for_job(actor, project)
    assert (partners(actor, project), overview(actor, project).run.threshold) == ("b1 - - - b5 -", 0.8)


def test_each_pair_is_told_why_it_is_linked_or_not(actor, project):
    reject_links(actor, project, [("a3", "b2")])
    expected = {
        ("a2", "b2"): (True, "0.620, reaches the threshold of 0.50"),
        ("a5", "b5"): (True, "always"),
        ("a1", "b2"): (False, "b1 is the better partner"),
        ("a3", "b3"): (False, "0.410, is below the threshold"),
        ("a3", "b2"): (False, "A person said that these are different"),
        ("a4", "b4"): (False, "never"),
        ("a6", "b1"): (False, "lost in blocking"),
    }
    for pair, (linked, words) in expected.items():
        verdict = pair_verdict(actor, project, *pair)
        assert (verdict.linked, words in verdict.why) == (linked, True), verdict.why


def test_a_one_to_one_loser_is_told_who_has_its_partner(actor, scored):
    project = scored(A, B, [("a1", "b1", 0.9), ("a2", "b1", 0.8)], resolve="one-to-one")
    assert "a1 has this partner" in pair_verdict(actor, project, "a2", "b1").why


def test_clusters_are_counted_listed_and_corrected(actor, donors):
    assert overview(actor, donors).counts == Counts(records=5, linked=3, partners=1, waiting=0, by_clerk=0)
    assert "Other records join the two" in pair_verdict(actor, donors, "r3", "r4").why
    accept_links(actor, donors, [("r5", "r1")])
    assert " ".join(find_links(actor, donors, LinkFilter()).table["a_id"]) == "r1 r5 r2 r3 r4"
    assert " ".join(find_links(actor, donors, LinkFilter("alf")).table["a_id"]) == "r1 r5"
    assert " ".join(find_links(actor, donors, LinkFilter("r4")).table["a_id"]) == "r2 r3 r4"
    reject_links(actor, donors, [("r4", "r2")])
    assert cluster_ids(actor, donors) == "r1 r2 r2 r4 r1"
    give_partner(actor, donors, "r5", "r4")
    assert cluster_ids(actor, donors) == "r1 r2 r2 r5 r5"


def test_the_merged_record_follows_rules_overrides_and_corrections(actor, donors):
    def origins():
        return merging.merge(actor, donors).origins("r2").T.to_dict("list")

    merging.set_merge_rule(actor, donors, MergeRule(column="name", keep="fullest"))
    assert origins()["gifts"] == ["2", "Record r2"]
    merging.set_merge_rule(actor, donors, MergeRule(column="gifts", keep="sum"))
    assert origins() == {"name": ["Zoë", "Record r2"], "gifts": ["6", "Sum"]}
    merging.override_value(actor, donors, "r2", "name", "Zoë Ng")
    merging.override_value(actor, donors, "r2", "gifts", "5")
    assert list(merging.export_merged(actor, donors).content["name"]) == ["Al", "Zoë Ng", "Alf"]
    merging.override_value(actor, donors, "r2", "name", None)
    assert origins() == {"name": ["Zoë", "Record r2"], "gifts": ["5", "Set by the analyst"]}
    assert [list(merging.merge(actor, donors).with_duplicates(text)) for text in ("", "R4 zo", "al")] == [[1], [1], []]
    reject_links(actor, donors, [("r4", "r2")])
    assert (origins()["gifts"], merging.merge(actor, donors).lapsed) == (["4", "Sum"], 1)


def test_each_column_with_conflicts_is_asked_about_once(actor, scored):
    project = scored(DONORS.assign(died=["nie", "tak", "nie", "nie", "nie"], gifts=list("12345")), None, DUPLICATES)

    def asked():
        return [(one.column, one.records, one.example) for one in merging.open_conflicts(actor, project)]

    assert asked() == [("gifts", 1, ["2", "3", "4"]), ("died", 1, ["tak", "nie"])]
    assert merging.merge(actor, project).answers("died") == ["nie", "tak"]
    merging.set_merge_rule(actor, project, MergeRule(column="died", keep="any", value="tak"))
    merging.set_merge_rule(actor, project, MergeRule(column="gifts", keep="agreed"))
    row = merging.export_merged(actor, project).content.iloc[1]
    assert (asked(), row["died"], row["gifts"], row["conflicts"]) == ([], "tak", "", "gifts: 2 | 3 | 4")
    assert merging.merge(actor, project).origins("r2")["origin"]["gifts"] == "Conflict"


def test_two_files_cannot_be_merged(actor, project):
    with pytest.raises(InputError, match="links two files"):
        merging.export_merged(actor, project)


def test_the_least_sure_clusters_are_listed_first_and_downloads_say_how_sure(actor, scored):
    scores = [("a", "b", 0.9), ("c", "d", 0.99), ("c", "e", 0.7), ("d", "e", 0.5), ("f", "g", 0.8)]
    project_id = scored(named("abcdefgh"), None, scores)

    def listed():
        done = merging.merge(actor, project_id)
        return "".join(done.merged.clusters["cluster_id"].iloc[done.with_duplicates("")])

    weakest = result_of(actor, project_id)["weakest_join"]
    assert weakest.tolist() == pytest.approx([0.9, 0.9, 0.6, 0.6, 0.6, 0.8, 0.8, float("nan")], nan_ok=True)
    assert listed() == "cfa"
    reject_links(actor, project_id, [("e", "c")])
    weakest = result_of(actor, project_id)["weakest_join"]
    assert weakest["c":"e"].tolist() == pytest.approx([0.99, 0.99, float("nan")], nan_ok=True)
    assert listed() == "fac"


def test_a_column_that_was_taken_out_of_the_download_is_not_among_the_unlinked_records(actor, example):
    project = make_project(actor, example.a, example.b)
    choose_columns(actor, project.id, "b", example.b.columns, example.b.columns.drop("surname"))
    a, b = (pd.concat(export_unlinked(actor, project.id, side).content).columns for side in "ab")
    assert set(a) - set(b) == {"surname"}
