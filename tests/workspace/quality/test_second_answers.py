import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.intake.example import people
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.quality.services import audits, quality
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import correct
from tests.harness.auditing import draw_audit
from tests.harness.projects import make_project


def links_of(actor, project_id):
    return dict(pd.read_parquet(run_in_force(actor.ws, project_id).cases)[["a_id", "b_id"]].to_numpy())


def answer(actor, project_id, links, agree=True):
    """Side with the run on the next card, or against it. Returns the card, or None once the audit's cases are done."""
    card = review.next_card(actor, project_id)
    if card is None or not card.lease.case.audit_id:
        return card and review.skip(actor, project_id, card.lease.id)
    link = links[card.a_id]
    chosen = [link] * bool(link) if agree else card.shown[:1] * (not link)
    review.answer(actor, project_id, card.lease.id, chosen)
    return card


def test_a_slip_goes_blind_to_a_second_clerk_and_then_to_the_manager(office):
    draw_audit(office.maria, office.id, 20)
    links = links_of(office.maria, office.id)
    slip = answer(office.carl, office.id, links, agree=False)
    assert slip.a_id not in [card.a_id for card in iter(lambda: answer(office.carl, office.id, links), None)]

    seconds = {card.a_id: card for card in iter(lambda: answer(office.cleo, office.id, links), None)}
    again = seconds[slip.a_id]
    assert (again.shown, again.answers, again.lease.chosen, again.lease.case.reason) == (slip.shown, [], None, "")
    assert 1 < len(seconds) < 6, "some that agree come again too"
    status = audits.audit_status(office.maria, office.id)
    assert (status.unsure, status.split, status.answers) == (1, 1, 20 + len(seconds))

    dispute = office.card(office.maria, "disputes")
    assert (dispute.a_id, len(dispute.answers)) == (slip.a_id, 2)
    review.answer(office.maria, office.id, dispute.lease.id, [*filter(None, [links[slip.a_id]])], desk="disputes")
    rates = quality.overview(office.maria, office.id).rates.iloc[0]
    assert (rates["source"], rates["flr"], rates["mmr"]) == ("audit", 0, 0)


def test_a_lone_user_gets_a_case_again_later_and_can_ask_for_more_than_the_budget(actor):
    files = people(40)
    project = make_project(actor, files.a, files.b).id
    draw_audit(actor, project, 20)
    audits.cancel_audit(actor, project)
    assert audits.audit_status(actor, project) is None
    draw_audit(actor, project, 23)
    links = links_of(actor, project)

    first = answer(actor, project, links, agree=False)
    assert audits.audit_status(actor, project).second_answers == 1
    with pytest.raises(InputError, match="has answers now"):
        audits.cancel_audit(actor, project)
    review.undo(actor, project, first.lease.id)
    assert audits.audit_status(actor, project).second_answers == 0

    asked = [card.a_id for card in iter(lambda: answer(actor, project, links, agree=False), None)]
    assert (len(set(asked[:23])), asked[23:]) == (23, asked[:20])
    assert [audits.ask_second_answers(actor, project) for _ in range(2)] == [3, 0]
    assert [card.a_id for card in iter(lambda: answer(actor, project, links, agree=False), None)] == asked[20:23]


def test_a_link_that_changes_after_its_one_answer_can_be_asked_again(office):
    draw_audit(office.maria, office.id, 20)
    links = links_of(office.maria, office.id)
    cards = [answer(office.carl, office.id, links) for _ in range(20)]
    twice = {card.a_id for card in iter(lambda: answer(office.cleo, office.id, links), None)}
    a_id = next(card.a_id for card in cards if links[card.a_id] and card.a_id not in twice)
    correct(office.ana, office.id, pd.DataFrame({"a_id": [a_id], "b_id": [links[a_id]], "match": [False]}))
    assert audits.ask_second_answers(office.maria, office.id) == 1
    assert office.card(office.cleo).a_id == a_id
