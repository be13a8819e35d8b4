"""A card that comes again, to its clerk, a colleague or a manager, starts from what stands and lacks nothing."""

import pytest

from erl_core.domain.errors import Forbidden
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.results.services.correcting import give_partner
from erl_core.workspace.review.services import review, team
from erl_core.workspace.review.services.labels import import_labels, labels_of, withdraw_import
from erl_core.workspace.review.services.queueing import change_policy, queue_progress
from erl_core.workspace.review.store.queue import queue_status
from tests.harness.answering import card_for, cluster, disputes, groups_on, say, statuses
from tests.harness.scores import clusters_of, links_of, named, result_of, score

PAIRS = [("a", "x", 0.6), ("a", "y", 0.3), ("b", "x", 0.3), ("c", "y", 0.4)]
SEARCHED = 2
"""The row of z, which is nobody's candidate."""


@pytest.fixture
def cleo(actor):
    return Actor(actor.ws, "cleo", Role.MANAGER)


@pytest.fixture
def twice(actor, scored):
    project = scored(named("abc"), named("xyz"), PAIRS, review="a")
    change_policy(actor, project, second_share=1)
    return project


def press_enter(actor, project, desk="review"):
    card = review.next_card(actor, project, desk)
    review.answer(actor, project, card.lease.id, card.ticked, desk=desk)
    return card


def link_by_search(actor, project):
    review.answer(actor, project, card_for(actor, project, "a").lease.id, [SEARCHED], found=[SEARCHED])


@pytest.mark.parametrize("mates", ["bcdef", "bcdefghijk"])
def test_enter_on_a_reopened_join_changes_nothing(actor, scored, mates):
    project = scored(named("a" + mates), None, [*cluster(mates), ("a", "b", 0.4)], review="a")
    joined = say(actor, project, "a", "bcde")
    review.revisit(actor, project, joined.lease.id)
    assert groups_on(press_enter(actor, project)) == "a" + mates
    labels = labels_of(actor, project)
    assert clusters_of(actor, project) == "a" + mates
    assert labels.pairs["match"].all() and set(labels.matches["b_id"]) == set(mates)


@pytest.mark.parametrize("mates", ["b", "bcdefghijk"])
def test_a_manager_gets_an_unsure_cluster_as_it_stands(actor, scored, mates):
    project = scored(named(f"a{mates}z"), None, [*cluster("a" + mates), ("a", "z", 0.2)], review="a")
    say(actor, project, "a", "", unsure=True)
    assert groups_on(press_enter(actor, project, "disputes")) == f"a{mates} | z"
    assert (clusters_of(actor, project), disputes(actor, project)) == (f"a{mates} z", 0)


def test_a_second_review_shows_the_partner_that_the_first_found_by_search(actor, cleo, twice):
    link_by_search(actor, twice)
    card = say(cleo, twice, "a", "")
    assert (card.shown, card.ticked) == (["x", "y", "z"], [])
    assert (disputes(actor, twice), labels_of(actor, twice).matches.empty) == (1, True)


@pytest.mark.parametrize(("settled", "links", "first"), [("z", "az", "overruled"), ("", "", "in force")])
def test_a_partner_that_the_second_finds_by_search_disputes_the_first_clerks_no_match(
    actor, cleo, twice, settled, links, first
):
    say(cleo, twice, "a", "")
    link_by_search(actor, twice)
    assert (disputes(actor, twice), links_of(actor, twice), statuses(actor, twice, "a")) == (1, "", ["in dispute"] * 2)
    review.undo(actor, twice, review.last_answer(actor, twice).id)
    assert (disputes(actor, twice), statuses(actor, twice, "a")[0]) == (0, "in force")
    link_by_search(actor, twice)
    assert say(actor, twice, "a", settled, "disputes").ticked == []
    assert (disputes(actor, twice), links_of(actor, twice), statuses(actor, twice, "a")[0]) == (0, links, first)


@pytest.mark.parametrize("by_search", [True, False])
def test_in_one_file_a_second_review_disputes_no_match_only_with_what_it_found_itself(actor, cleo, scored, by_search):
    project = scored(named("abz"), None, [("a", "b", 0.3)], review="a")
    change_policy(actor, project, second_share=1)
    say(cleo, project, "a", "")
    if not by_search:
        give_partner(actor, project, "z", "a")
    card = card_for(actor, project, "a")
    review.add_group(actor, project, card.lease.id, SEARCHED)
    review.answer(actor, project, card.lease.id, ["z"])
    assert (disputes(actor, project), clusters_of(actor, project)) == ((1, "a b z") if by_search else (0, "az b"))


@pytest.mark.parametrize("searcher_first", [True, False])
def test_a_dispute_does_not_start_with_a_partner_that_only_one_clerk_gave(actor, cleo, twice, searcher_first):
    answers = [lambda: link_by_search(actor, twice), lambda: say(cleo, twice, "a", "x")]
    for answer in answers if searcher_first else reversed(answers):
        answer()
    dispute = say(actor, twice, "a", "x", "disputes")
    assert ("z" in dispute.shown, dispute.ticked, links_of(actor, twice)) == (True, [], "ax")


def test_second_reviews_stay_in_front_when_a_refit_sends_other_cases(actor, cleo, twice):
    say(actor, twice, "a", "x")
    score(actor, twice, PAIRS, review="bc", reason="refit")
    assert review.next_card(cleo, twice).a_id == "a"


@pytest.mark.parametrize("how", ["settlement", "correction"])
@pytest.mark.parametrize("had", ["x", "y"])
def test_a_record_whose_partner_goes_to_another_is_unlinked_and_no_confirmed_non_match(actor, cleo, scored, how, had):
    pairs = [("a", "x", 0.6), ("a", "y", 0.3), ("b", had, 0.3), ("c", had, 0.2)]
    project = scored(named("abc"), named("xy"), pairs, review="abc", resolve="one-to-one")
    say(actor, project, "a", had)
    say(actor, project, "c", "")
    if how == "settlement":
        say(cleo, project, "b", had, take=True)
        say(actor, project, "b", had, "disputes", take=True)
    else:
        give_partner(actor, project, "b", had, take=True)
    assert result_of(actor, project)["status"].tolist() == ["unlinked", "linked", "confirmed non-match"]


def test_a_clerk_who_is_set_aside_gets_none_of_her_old_cards(actor, cleo, twice):
    answered = say(cleo, twice, "a", "x").lease.id
    team.set_aside(actor, twice, "cleo")
    for attempt in (review.my_answers, review.last_answer, lambda *who: review.revisit(*who, answered)):
        with pytest.raises(Forbidden, match="aside"):
            attempt(cleo, twice)


def test_the_queue_is_made_again_just_when_something_that_it_follows_from_changes(actor, twice):
    def rebuilt():
        due = not queue_status(actor.ws, twice).fresh
        queue_progress(actor, twice)
        return due

    say(actor, twice, "a", "x")
    change_policy(actor, twice, second_share=1)
    assert not rebuilt()
    imported = import_labels(actor, twice, "labels.csv", b"a_id,b_id\nb,\n")
    assert rebuilt() and not rebuilt()
    for change in (
        lambda: withdraw_import(actor, twice, imported.id),
        lambda: change_policy(actor, twice, candidates=1),
        lambda: team.set_aside(actor, twice, actor.name),
        lambda: team.set_aside(actor, twice, actor.name, aside=False),
        lambda: score(actor, twice, PAIRS, review="b"),
    ):
        change()
        assert rebuilt()
