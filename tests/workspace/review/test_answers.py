"""What a card shows, and what an answer to it means."""

import duckdb
import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.workspace.core.store.workspace import DATABASE, Workspace
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.review.screens import routes
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import case_history, import_labels, labels_of, withdraw_import
from erl_core.workspace.review.services.queueing import card_choices, change_policy
from erl_core.workspace.review.store import judgements
from tests.harness.office import PRIVATE
from tests.harness.projects import make_project
from tests.harness.review import signed_in
from tests.harness.scores import named


def texts(line):
    return ["".join(text for text, _ in cell.pieces) for cell in line.cells]


def search(office, text):
    return review.search(office.carl, office.id, office.card(office.carl).lease.id, text)


def test_no_match_rejects_only_the_candidates_that_were_shown(office):
    change_policy(office.ana, office.id, candidates=2)
    card = office.answer(office.carl)
    labels = labels_of(office.ana, office.id)
    assert office.labels() == {(card.a_id, card.shown[0]): False, (card.a_id, card.shown[1]): False}
    assert labels.complete.empty and set(labels.pairs["origin"]) == {"queue"}


def test_several_candidates_can_be_partners(office):
    card = office.answer(office.carl, 0, 1)
    assert office.partners() == {(card.a_id, card.shown[0]), (card.a_id, card.shown[1])}


def test_an_answer_sent_twice_is_stored_once_and_cannot_be_swapped(office):
    card = office.answer(office.carl, 0)
    following = office.card(office.carl)
    review.answer(office.carl, office.id, card.lease.id, [card.lines[0].row])
    with pytest.raises(review.CaseGone, match="first answer stands"):
        review.answer(office.carl, office.id, card.lease.id, [])
    assert len(case_history(office.ana, office.id, card.a_id)) == 1
    assert office.card(office.carl).lease == following.lease


def test_a_clerk_cannot_touch_the_card_or_the_answers_of_another(office):
    answered, held = office.answer(office.carl, 0), office.card(office.carl)
    for attempt in (
        lambda: review.answer(office.cleo, office.id, held.lease.id, []),
        lambda: review.search(office.cleo, office.id, held.lease.id, "a"),
        lambda: review.undo(office.cleo, office.id, answered.lease.id),
        lambda: review.revisit(office.cleo, office.id, answered.lease.id),
    ):
        with pytest.raises(review.CaseGone):
            attempt()
    assert review.my_answers(office.cleo, office.id) == []


@pytest.mark.parametrize(("chosen", "found"), [(["no such id"], []), ([10**6], []), ([300], [300]), ([-1], [-1])])
def test_only_records_on_the_card_can_be_chosen(office, chosen, found):
    card = office.card(office.carl)
    with pytest.raises(InputError, match="Only a record"):
        review.answer(office.carl, office.id, card.lease.id, chosen, found=found)
    assert office.card(office.carl).lease == card.lease


def test_undo_adds_a_row_and_brings_the_case_back(office):
    card = office.answer(office.carl, 0, note="a twin?")
    review.undo(office.carl, office.id, card.lease.id)
    assert not office.labels()
    again = office.answer(office.carl)
    assert (again.a_id, again.shown, again.note) == (card.a_id, card.shown, "a twin?")
    history = case_history(office.ana, office.id, card.a_id)[["answer", "status"]]
    assert history.to_numpy().tolist() == [["match", "superseded"], ["undone", ""], ["no match", "in force"]]


def test_an_earlier_answer_stands_until_it_is_changed(office):
    cards = [office.answer(office.carl, 0) for _ in range(12)]
    pages = [review.my_answers(office.carl, office.id, page) for page in (0, 1)]
    assert [one.record for page in pages for one in page] == [card.record for card in reversed(cards)]
    first = cards[0]
    review.revisit(office.carl, office.id, first.lease.id)
    assert office.labels()[first.a_id, first.shown[0]]
    office.answer(office.carl, 1)
    assert [b_id for a_id, b_id in office.partners() if a_id == first.a_id] == [first.shown[1]]


def test_an_import_overrules_a_clerk_until_it_is_withdrawn(office):
    card = office.answer(office.carl, 0)
    imported = import_labels(office.ana, office.id, "labels.csv", f"a_id,b_id\n{card.a_id},\n".encode())
    assert not office.partners() and list(labels_of(office.ana, office.id).complete) == [card.a_id]
    withdraw_import(office.ana, office.id, imported.id)
    assert office.partners() == {(card.a_id, card.shown[0])}


def test_a_partner_found_by_searching_reaches_the_export(office, example):
    card = office.card(office.carl)
    row = next(row for row, b_id in enumerate(example.b["id"]) if b_id not in card.shown)
    assert row in [line.row for line in search(office, " ".join(example.b.iloc[row, 1:4]).upper())]
    review.answer(office.carl, office.id, card.lease.id, [row], found=[row])
    link = pd.concat(result_tables(office.ana, office.id)).set_index("a_id").loc[card.a_id]
    assert (link["b_id"], link["decided_by"]) == (example.b["id"][row], "clerk")


def test_clerks_see_and_search_only_the_allowed_columns(office):
    card = office.card(office.carl)
    assert PRIVATE not in repr(card) and search(office, PRIVATE) == []
    assert all(card.shown[0] in " ".join(texts(line)).lower() for line in search(office, card.shown[0]))
    name = card_choices(office.ana, office.id)["a"][1][0]
    change_policy(office.ana, office.id, a_columns=(name,), b_columns=("diagnosis",))
    card = office.answer(office.carl)
    assert card.fields == [name, "diagnosis"] and texts(card.lines[0]) == ["", PRIVATE]
    assert len(search(office, PRIVATE)) == review.PAGE
    assert review.my_answers(office.carl, office.id)[0].record == card.record


def test_scores_are_hidden_until_a_manager_turns_them_on(office):
    assert {line.probability for line in office.answer(office.carl).lines} == {None}
    change_policy(office.maria, office.id, show_scores=True)
    card = office.answer(office.carl)
    assert all(0 <= line.probability <= 1 for line in card.lines)
    assert case_history(office.maria, office.id, card.a_id)["scores_shown"].all()


@pytest.fixture
def smiths(actor):
    """A card of the record "Zelda Smith", whose partner is the last of twenty Smiths."""
    names = [f"{first * 4} Smith" for first in "bcdfghjkmnpqrstvwxy"] + ["Zelda Smith"]
    a = pd.DataFrame({"name": ["Zelda Smith"] * 8, "born": "1984-03-27", "town": "N/A"})
    b = pd.DataFrame({"name": names, "born": [f"{day}/3/1984" for day in range(8, 28)], "town": "n/a"})
    kinds = {"name": Kind.NAME, "born": Kind.DATE, "town": Kind.TEXT}
    fields = tuple(FieldPair(a=(name,), b=(name,), kind=kind) for name, kind in kinds.items())
    project = make_project(actor, a, b, fields=fields)
    card = review.next_card(actor, project.id)
    return project.id, card


def test_no_probability_is_shown_with_more_digits_than_it_deserves(actor, scored):
    project = scored(named("a"), named("xyz"), [("a", "x", 0.999992), ("a", "y", 0.0042), ("a", "z", 1e-7)], "a")
    change_policy(actor, project, show_scores=True)
    lines = routes._card(review.next_card(actor, project))["lines"]
    assert [line["probability"] for line in lines] == ["over 99.9%", "0.4%", "under 0.1%"]


def test_a_search_puts_the_most_alike_first_and_finds_a_date_as_the_card_shows_it(actor, smiths):
    project_id, card = smiths
    assert review.search(actor, project_id, card.lease.id, "smith")[0].row == 19
    [line] = review.search(actor, project_id, card.lease.id, "smith 1984-03-19")
    assert texts(line) == ["qqqq Smith", "1984-03-19", "n/a"]


def test_dates_agree_across_layouts_and_placeholders_never_do(actor, smiths):
    project_id, card = smiths
    [line] = review.search(actor, project_id, card.lease.id, "zelda")
    assert [cell.same for cell in line.cells] == [True, True, False]


def test_a_cluster_can_be_split_and_merged(office):
    project_id = office.duplicates
    while True:
        card = review.next_card(office.carl, project_id)
        members = [b_id for b_id, line in zip(card.shown, card.lines, strict=True) if line.member]
        if members and len(members) < len(card.shown):
            break
        review.answer(office.carl, project_id, card.lease.id, members)
    assert card.a_id not in card.shown
    review.answer(office.carl, project_id, card.lease.id, card.shown[-1:])
    cluster = pd.concat(result_tables(office.ana, project_id)).set_index("id")["cluster_id"]
    assert cluster[card.a_id] == cluster[card.shown[-1]]
    assert cluster[card.a_id] not in set(cluster[members])


def test_a_new_field_of_an_answer_needs_only_its_column(office, monkeypatch):
    class Graded(review.Judgement):
        confidence: int | None = 3

    office.ws.close()
    with duckdb.connect(office.ws.path / DATABASE) as database:
        for table in ("judgements", "audit_judgements"):
            database.execute(f"ALTER TABLE {table} ADD COLUMN confidence INTEGER")
    for module in (review, judgements):
        monkeypatch.setattr(module, "Judgement", Graded)
    with Workspace(office.ws.path) as ws:
        carl = signed_in(ws, "carl")
        office.answer(carl, 0)
        Graded.model_fields["confidence"].default = None
        Graded.model_rebuild(force=True)
        assert review.last_answer(carl, office.id).confidence == 3
