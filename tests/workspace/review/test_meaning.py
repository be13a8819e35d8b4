"""An answer counts as the person meant it, and answers that cannot all hold are put to a manager."""

import pandas as pd
import pytest

from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.overview import overview as project_overview
from erl_core.workspace.results.services.correcting import accept_links, give_partner, reject_links, taken_warning
from erl_core.workspace.results.services.exports import export_unlinked
from erl_core.workspace.results.services.results import find_links, overview
from erl_core.workspace.results.store.results import LinkFilter
from erl_core.workspace.review.services import review, searching
from erl_core.workspace.review.services.holders import Taken
from erl_core.workspace.review.services.labels import case_history, import_labels, import_warnings
from erl_core.workspace.review.services.queueing import change_policy
from erl_core.workspace.runs.services.linking import summary_in_force
from tests.harness.answering import card_for, cluster, disputes, groups_on, say, statuses
from tests.harness.scores import clusters_of, links_of, named, result_of, score

PAIRS = [("a", "x", 0.6), ("a", "y", 0.4), ("a", "z", 0.1), ("b", "x", 0.3), ("b", "z", 0.2), ("c", "y", 0.9)]


@pytest.fixture
def cleo(actor):
    return Actor(actor.ws, "cleo", Role.MANAGER)


@pytest.mark.parametrize("mates", ["bcde", "bcdefghi"])
def test_joining_a_group_makes_one_cluster_even_of_records_that_the_card_has_no_room_for(actor, scored, mates):
    project = scored(named("a" + mates), None, [*cluster(mates), ("a", "b", 0.4)], review="a")
    card = card_for(actor, project, "a")
    assert (groups_on(card), len(card.lines)) == (f"a | {mates}", 4)
    say(actor, project, "a", card.shown)
    assert clusters_of(actor, project) == "a" + mates


@pytest.mark.parametrize(
    ("chosen", "apart", "expected"), [("b", "", "ab cd"), ("b", "d", "ab c d"), ("bc", "", "abc d")]
)
def test_a_split_gives_the_outcome_that_was_shown_and_is_the_clerks_decision(actor, scored, chosen, apart, expected):
    star = [("a", "b", 0.99), ("a", "c", 0.99), ("a", "d", 0.99), ("b", "c", 0.9), ("b", "d", 0.9)]
    project = scored(named("abcd"), None, star, review="a")
    assert groups_on(say(actor, project, "a", chosen, apart=apart)) == "abcd"
    assert clusters_of(actor, project) == expected
    assert set(result_of(actor, project)["decided_by"]) == {"clerk"}


@pytest.fixture
def joined(actor, scored):
    """A clerk has joined x to the cluster of y and z. The case of z is still to be asked."""
    project = scored(named("wxyz"), None, [("y", "z", 0.6), ("x", "y", 0.45), ("w", "z", 0.1)], review="xz")
    say(actor, project, "x", "yz")
    return project


def test_a_later_card_shows_a_join_and_undoing_it_there_opens_a_dispute(actor, cleo, joined):
    assert groups_on(say(cleo, joined, "z", "y")) == "xyz | w"
    assert (disputes(actor, joined), statuses(actor, joined, "x")) == (1, ["in dispute"])
    assert result_of(actor, joined)["status"]["x"] == "awaiting review"
    dispute = say(actor, joined, "z", "y", "disputes")
    assert groups_on(dispute) == "yz | x | w"
    assert {one.clerk for one in dispute.answers} == {actor.name, "cleo"}
    assert (clusters_of(actor, joined), disputes(actor, joined)) == ("w x yz", 0)
    assert statuses(actor, joined, "x") + statuses(actor, joined, "z") == ["overruled", "in force", "in force"]


def test_a_found_record_brings_its_cluster(actor, scored):
    project = scored(named("abcd"), None, [("a", "b", 0.2), ("c", "d", 0.9)], review="a")
    lease_id = card_for(actor, project, "a").lease.id
    lines = review.add_group(actor, project, lease_id, 3)
    assert [(line.row, line.group) for line in lines] == [(1, 1), (3, 2), (2, 2)]
    review.answer(actor, project, lease_id, [2, 3])
    assert clusters_of(actor, project) == "acd b"


def test_clerks_who_mean_the_same_make_no_dispute_though_their_cards_differ(actor, cleo, scored):
    project = scored(named("abcd"), None, [("b", "c", 0.9), ("a", "b", 0.4)], review="a")
    change_policy(actor, project, second_share=1)
    say(actor, project, "a", "bc")
    score(actor, project, [*cluster("bcd"), ("a", "b", 0.4)], review="a")
    assert groups_on(say(cleo, project, "a", "bcd")) == "a | bcd"
    assert (clusters_of(actor, project), disputes(actor, project)) == ("abcd", 0)


@pytest.mark.parametrize("one_file", [False, True])
def test_a_dispute_opens_with_what_both_agreed_on_and_the_history_says_who_was_overruled(actor, cleo, scored, one_file):
    files = (named("axyz"), None) if one_file else (named("a"), named("xyz"))
    project = scored(*files, [("a", b_id, 0.3) for b_id in "xyz"], review="a")
    change_policy(actor, project, second_share=1)
    say(actor, project, "a", "xy")
    say(cleo, project, "a", "x")
    assert statuses(actor, project, "a") == ["in dispute"] * 2
    card = say(actor, project, "a", "x", "disputes")
    assert card.lease.agreed == ("x",) and (not one_file or groups_on(card) == "ax | y | z")
    assert statuses(actor, project, "a") == ["overruled", "in force", "in force"]


def test_a_correction_joins_whole_clusters_and_overrules_what_kept_them_apart(actor, scored):
    project = scored(named("abcd"), None, [("a", "b", 0.9), ("c", "d", 0.6), ("b", "c", 0.3)], review="b")
    say(actor, project, "b", "a")
    accept_links(actor, project, [("a", "c")])
    assert (clusters_of(actor, project), disputes(actor, project)) == ("abcd", 0)


def test_several_partners_are_all_shown_and_none_is_unlinked(actor, scored):
    project = scored(named("ab"), named("xyz"), PAIRS, review="a")
    say(actor, project, "a", "xy")
    assert find_links(actor, project, LinkFilter()).table["b_id"].tolist() == ["x", "y"]
    assert (links_of(actor, project), overview(actor, project).counts.several) == ("ax ay", 1)
    assert result_of(actor, project)["b_id"].to_dict() == {"a": "x", "b": ""}
    assert pd.concat(export_unlinked(actor, project, "b").content)["id"].tolist() == ["z"]


@pytest.fixture
def exclusive(scored):
    return scored(named("abc"), named("xyz"), PAIRS, review="ab", resolve="one-to-one")


def test_a_partner_that_a_clerk_gave_away_is_taken_only_knowingly_and_then_a_manager_decides(actor, cleo, exclusive):
    say(actor, exclusive, "a", "x")
    with pytest.raises(Taken, match=f"taken: {actor.name} linked it to “Name aaa”"):
        say(cleo, exclusive, "b", "x")
    say(cleo, exclusive, "b", "x", take=True)
    assert (disputes(actor, exclusive), links_of(actor, exclusive)) == (1, "ax cy")
    assert say(actor, exclusive, "b", "x", "disputes", take=True).rivals == {"a": ["Name aaa"]}
    assert (disputes(actor, exclusive), links_of(actor, exclusive)) == (0, "bx cy")


def test_a_displaced_link_of_the_model_is_no_persons_decision(actor, exclusive):
    assert "the model linked it to c" in taken_warning(actor, exclusive, "b", "y")
    for attempt in (
        lambda: give_partner(actor, exclusive, "b", "y"),
        lambda: accept_links(actor, exclusive, [("b", "y")]),
    ):
        with pytest.raises(Taken):
            attempt()
    give_partner(actor, exclusive, "b", "y", take=True)
    assert result_of(actor, exclusive).loc["c", ["b_id", "decided_by", "status"]].tolist() == ["", "scorer", "unlinked"]
    give_partner(actor, exclusive, "a", "y", take=True)
    assert (links_of(actor, exclusive), disputes(actor, exclusive)) == ("ay", 0)


def test_a_note_outlasts_a_skip_and_is_cleared_by_the_answer(actor, scored):
    project = scored(named("ab"), named("xyz"), PAIRS, review="ab")
    card = card_for(actor, project, "a")
    review.keep_note(actor, project, card.lease.id, "a twin?")
    review.skip(actor, project, card.lease.id)
    change_policy(actor, project, candidates=2)  # The queue state is read anew.
    assert case_history(actor, project, "a")[["answer", "note"]].to_numpy().tolist() == [["note only", "a twin?"]]
    assert say(actor, project, "a", "x", note="no twin").note == "a twin?"
    assert case_history(actor, project, "a")["note"].tolist() == ["no twin"]


def test_a_search_for_a_common_word_ranks_all_that_hold_it(actor, scored, monkeypatch):
    monkeypatch.setattr(searching, "RANKED", 20)
    b = pd.DataFrame(
        {"id": [f"b{n}" for n in range(151)], "name": [f"No{n} Smith" for n in range(150)] + ["Zeldah Smith"]}
    )
    project = scored(named("a", a="Zelda Smith"), b, [("a", "b0", 0.4)], review="a")
    assert review.search(actor, project, card_for(actor, project, "a").lease.id, "smith")[0].row == 150


def test_a_correction_changes_the_count_everywhere(actor, scored):
    project = scored(named("abc"), named("xyz"), PAIRS)
    reject_links(actor, project, [("a", "x")])
    assert overview(actor, project).counts.linked == project_overview(actor, project).linked == 1
    assert summary_in_force(actor, project) == "Run 1 linked 1 of 3 records."


@pytest.mark.parametrize(
    ("resolve", "text", "rows"),
    [
        (None, "one,other,label\nc,x,1\na,b,1\nb,c,1\na,c,0\n", "Rows 3, 4 and 5"),
        (None, "one,other,label\na,b,1\nb,a,0\n", "Rows 2 and 3"),
        (None, "one,other\na,b\nb,\n", "Rows 2 and 3"),
        ("best", "one,other,label\nb,z,0\na,x,1\na,x,0\n", "Rows 3 and 4"),
        ("best", "one,other\na,x\nb,z\na,\n", "Rows 2 and 4"),
        ("one-to-one", "one,other\na,x\nb,x\n", "Rows 2 and 3"),
    ],
)
def test_imported_labels_that_cannot_all_hold_are_named_and_open_a_dispute(actor, scored, resolve, text, rows):
    files = (named("abc"), named("xyz")) if resolve else (named("abcx"), None)
    project = scored(*files, PAIRS, resolve=resolve or "best")
    imported = import_labels(actor, project, "labels.csv", text.encode())
    assert import_warnings(actor, project)[imported.id].startswith(f"{rows} cannot all hold")
    card = review.next_card(actor, project, "disputes")
    assert card.left == 1 and all(one.note.startswith("labels.csv, row") for one in card.answers)
    review.answer(actor, project, card.lease.id, [], desk="disputes")
    assert (disputes(actor, project), import_warnings(actor, project)) == (0, {})
