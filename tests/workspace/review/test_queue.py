"""Leases, second reviews and disputes."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest

from erl_core.domain.errors import Forbidden, InputError
from erl_core.domain.settings.neural import Route, Routing
from erl_core.workspace.accounts.services.accounts import add_account, change_account, set_membership, sign_out
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.overview import overview
from erl_core.workspace.projects.services.projects import update_settings
from erl_core.workspace.review.services import queueing, review, team
from erl_core.workspace.review.services.labels import import_labels, labels_of
from erl_core.workspace.review.services.queueing import change_policy, keep_going, queue_progress
from erl_core.workspace.review.store import queue_state
from erl_core.workspace.review.store.audit_cases import ask_audit
from erl_core.workspace.review.store.rows import Purpose
from erl_core.workspace.runs.services.linking import start_link
from tests.harness.office import CASES
from tests.harness.projects import add_file, link_here
from tests.harness.review import signed_in


def let_minutes_pass(monkeypatch, minutes):
    monkeypatch.setattr(
        queue_state, "datetime", SimpleNamespace(now=lambda _: datetime.now(UTC) + timedelta(minutes=minutes))
    )


def answer_all(actor, project_id):
    asked = []
    while card := review.next_card(actor, project_id):
        review.answer(actor, project_id, card.lease.id, card.shown[:1])
        asked.append(card.a_id)
    return asked


def test_the_riskiest_case_comes_first_and_stays_until_it_is_answered(office):
    risk = pd.read_parquet(run_in_force(office.ws, office.id).cases).set_index("a_id")["risk"]
    card = office.card(office.carl)
    assert (risk[card.a_id], card.left) == (risk.max(), CASES)
    assert office.card(office.carl).lease == card.lease
    office.answer(office.carl, 0)
    assert office.card(office.carl).left == CASES - 1


def test_clerks_working_at_once_answer_each_case_once(office):
    names = [add_account(office.maria, f"clerk{number}", "clerk", None) for number in range(8)]
    set_membership(office.maria, office.id, names)
    with ThreadPoolExecutor(len(names)) as pool:
        asked = list(pool.map(answer_all, [signed_in(office.ws, name) for name in names], [office.id] * len(names)))
    ids = [a_id for own in asked for a_id in own]
    assert len(ids) == len(set(ids)) == len(labels_of(office.ana, office.id)) == CASES


def test_an_abandoned_case_returns_when_its_lease_runs_out(office, monkeypatch):
    abandoned = office.card(office.carl)
    let_minutes_pass(monkeypatch, 9)
    assert office.answer(office.cleo).a_id != abandoned.a_id
    let_minutes_pass(monkeypatch, 11)
    assert office.card(office.cleo).a_id == abandoned.a_id
    assert office.card(office.carl).a_id != abandoned.a_id


def test_a_late_answer_counts_as_a_second_opinion(office, monkeypatch):
    late = office.card(office.carl)
    let_minutes_pass(monkeypatch, 11)
    office.answer(office.cleo, 0)
    review.answer(office.carl, office.id, late.lease.id, [])
    assert [one.clerk for one in office.card(office.maria, "disputes").answers] == ["cleo", "carl"]


@pytest.mark.parametrize(
    "leave",
    [
        lambda office: sign_out(office.carl),
        lambda office: change_account(office.maria, "carl", enabled=False),
        lambda office: set_membership(office.maria, office.id, ["carl"], member=False),
        lambda office: review.skip(office.carl, office.id, office.card(office.carl).lease.id),
    ],
    ids=["sign out", "disabled", "removed", "skip"],
)
def test_a_case_returns_at_once_when_its_clerk_leaves_it(office, leave):
    held = office.card(office.carl)
    leave(office)
    assert office.card(office.cleo).a_id == held.a_id


def test_a_skipped_case_comes_back_last(office):
    skipped = office.card(office.carl)
    review.skip(office.carl, office.id, skipped.lease.id)
    assert answer_all(office.carl, office.id).index(skipped.a_id) == CASES - 1


def test_leases_and_answers_survive_a_restart(office):
    answered, held = office.answer(office.carl, 0), office.card(office.carl)
    office.ws.close()
    with Workspace(office.ws.path) as ws:
        assert review.next_card(signed_in(ws, "cleo"), office.id).a_id not in (answered.a_id, held.a_id)
        assert review.next_card(signed_in(ws, "carl"), office.id).lease == held.lease


def test_a_new_run_neither_loses_nor_repeats_work(office):
    answered = {office.answer(office.carl, 0).a_id for _ in range(10)}
    labels, held = office.labels(), office.card(office.carl)
    link_here(office.ana, office.id)  # It has not learned from the answers, so it sends the same cases to review.
    assert office.labels() == labels
    assert office.answer(office.carl, 0).lease.id == held.lease.id
    rest = answer_all(office.cleo, office.id)
    assert len(rest) == CASES - 11 and not {*answered, held.a_id} & set(rest)


def test_clerks_go_on_while_a_new_runs_queue_is_prepared_and_a_change_meanwhile_is_not_lost(office, monkeypatch):
    office.card(office.carl)
    link_here(office.ana, office.id)
    prepare, answered = queueing._cards, []

    def meanwhile():
        answered.append(office.answer(office.cleo, 0).a_id)
        change_policy(office.ana, office.id, candidates=2)

    def slowly(*arguments):
        monkeypatch.setattr(queueing, "_cards", prepare)
        cards = prepare(*arguments)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(meanwhile).result(60)
        return cards

    monkeypatch.setattr(queueing, "_cards", slowly)
    assert queue_progress(office.carl, office.id).left == CASES - 1
    card = office.card(office.cleo)
    assert len(card.shown) == 2 and [card.a_id] != answered


def test_a_card_of_an_earlier_version_of_the_file_is_withdrawn(office, example):
    card = office.card(office.carl)
    changed = example.a.copy()
    changed.iloc[card.lease.case.a_row, 1] = "Somebody else"
    add_file(office.ana, office.id, "a", changed)
    link_here(office.ana, office.id)
    with pytest.raises(review.CaseGone, match="not saved"):
        review.answer(office.carl, office.id, card.lease.id, card.shown[:1])
    assert not office.labels()


def test_an_analyst_can_queue_more_cases(office):
    keep_going(office.ana, office.id, 25)
    assert queue_progress(office.carl, office.id).left == CASES + 25


def test_the_set_share_of_cases_gets_a_second_review_by_somebody_else(office):
    change_policy(office.maria, office.id, second_share=0.5)
    first = answer_all(office.carl, office.id)
    assert overview(office.carl, office.id).step is None
    assert overview(office.cleo, office.id).step.screen == "review"
    assert office.card(office.cleo).answers == []
    second = answer_all(office.cleo, office.id)
    assert len(first) == CASES and set(second) < set(first)
    assert 18 <= len(set(second)) == len(second) <= 42  # three standard deviations
    assert office.card(office.ana) is office.card(office.maria, "disputes") is None


def test_a_pair_on_which_clerks_differ_has_no_label_until_a_manager_decides(office):
    change_policy(office.maria, office.id, second_share=1)
    card = office.answer(office.carl, 0, note="same birthday")
    office.answer(office.cleo)
    agreed = {(card.a_id, b_id): False for b_id in card.shown[1:]}
    assert office.labels() == agreed
    dispute = office.answer(office.maria, 1, desk="disputes")
    said = [(one.clerk, one.chosen, one.note) for one in dispute.answers]
    assert said == [("carl", (card.shown[0],), "same birthday"), ("cleo", (), "")]
    assert office.partners() == {(card.a_id, card.shown[1])}
    with pytest.raises(InputError, match="has decided this case"):
        review.undo(office.carl, office.id, card.lease.id)
    review.undo(office.maria, office.id, dispute.lease.id, "disputes")
    assert office.labels() == agreed and queue_progress(office.maria, office.id).disputes == 1


def test_unsure_goes_to_a_manager_who_has_to_decide(office):
    card = office.answer(office.carl, unsure=True)
    assert not office.labels() and office.card(office.cleo).a_id != card.a_id
    with pytest.raises(InputError, match="needs a decision"):
        office.answer(office.maria, desk="disputes", unsure=True)
    office.answer(office.maria, desk="disputes")
    assert office.labels() == {(card.a_id, b_id): False for b_id in card.shown}


def test_known_cases_measure_a_clerk_and_give_no_label(office, example, monkeypatch):
    import_labels(office.ana, office.id, "known.csv", example.truth.head(4).to_csv(index=False).encode())
    change_policy(office.maria, office.id, known_share=0.05)
    monkeypatch.setattr(random, "random", lambda: 0)
    truth, before = dict(example.truth.to_numpy()), office.labels()
    for careful in (True, True, True, False):
        card = office.card(office.carl)
        assert card.lease.purpose is Purpose.KNOWN
        chosen = [b_id for b_id in card.shown if (b_id == truth[card.a_id]) == careful]
        review.answer(office.carl, office.id, card.lease.id, chosen, unsure=not careful)
    assert office.card(office.carl).lease.purpose is Purpose.REVIEW
    assert office.labels() == before
    assert team.team_report(office.maria, office.id).clerks.loc["carl", ["known", "right"]].tolist() == [4, 3]


def test_answers_that_are_set_aside_are_asked_again_and_can_be_restored(office):
    card, before = office.answer(office.carl, 0), office.labels()
    team.set_aside(office.maria, office.id, "carl")
    assert not office.labels() and office.card(office.cleo).a_id == card.a_id
    with pytest.raises(Forbidden, match="set your answers in this project aside"):
        office.card(office.carl)
    team.set_aside(office.maria, office.id, "carl", aside=False)
    assert office.labels() == before
    assert card.a_id not in (office.card(office.cleo).a_id, office.card(office.carl).a_id)


@pytest.mark.parametrize("alone", [False, True])
def test_an_audited_record_is_reviewed_by_another_clerk_where_there_is_one(office, alone):
    change_policy(office.maria, office.id, show_scores=True)
    card = office.card(office.ana)
    sign_out(office.ana)
    set_membership(office.maria, office.id, ["cleo"], member=not alone)
    case, pairs = card.lease.case, pd.DataFrame({"a_id": card.a_id, "b_id": card.shown})
    ask_audit(office.ws, office.id, "audit", case.a_version, case.b_version, pairs)
    audited = office.answer(office.carl, 0)
    assert audited.lease.case.audit_id and not audited.lease.scores_shown and not office.labels()
    assert (office.card(office.carl).a_id == card.a_id) == alone


def snapshot(office):
    with queue_state.queue_state_of(office.ws, office.id) as live:
        leases = {name: live.lease(name, "review") for name in ("ana", "carl", "cleo")}
        return [(one.key, one.needs, one.barred) for one in live.open + live.known], leases


def test_the_queue_state_outlasts_a_new_run_and_agrees_with_the_database(office):
    change_policy(office.maria, office.id, second_share=0.5)
    cards = [office.answer(clerk, 0) for clerk in (office.carl, office.cleo) * 5]
    case, pairs = cards[0].lease.case, pd.DataFrame({"a_id": cards[0].a_id, "b_id": cards[0].shown})
    ask_audit(office.ws, office.id, "audit", case.a_version, case.b_version, pairs)
    for budget in (CASES // 2, CASES + 20):
        update_settings(office.ana, office.id, routing=Routing(clerks=Route(by="budget", value=budget)))
        with queue_state.queue_state_of(office.ws, office.id) as before:
            keys = set(before.entries)
        start_link(office.ana, office.id)
        wait_for_job(office.ana, office.id)
        office.answer(office.cleo, 0)
        with queue_state.queue_state_of(office.ws, office.id) as after:
            assert after is before and set(after.entries) != keys
        remembered = snapshot(office)
        signed_in(office.ws, "otto")
        assert snapshot(office) == remembered


def test_any_order_of_work_keeps_the_rules(office):
    """Labels follow from the answers in force, no case is in two hands, and memory agrees with the database."""
    rng, said, settled = random.Random(1), {}, {}
    change_policy(office.maria, office.id, second_share=0.6)
    for _ in range(70):
        clerk = rng.choice([office.ana, office.carl, office.cleo])
        card, step = office.card(clerk), rng.choice(["answer"] * 5 + ["skip", "undo", "revisit", "settle", "more"])
        last = review.last_answer(clerk, office.id)
        leases = [lease for name, lease in snapshot(office)[1].items() if lease and name != clerk.name]
        fresh = [lease.case.a_id for lease in leases if not (lease.undone or lease.replaces)]
        assert card.lease.undone or card.lease.replaces or card.a_id not in fresh
        if step == "answer" and card.a_id not in settled:
            chosen, unsure = card.shown[: rng.choice([0, 1, 1, 2])], rng.random() < 0.1
            assert card.lease.replaces or clerk.name not in said.get(card.a_id, {})
            review.answer(clerk, office.id, card.lease.id, chosen, unsure=unsure)
            said.setdefault(card.a_id, {})[clerk.name] = None if unsure else frozenset(chosen)
        elif step == "undo" and last and last.a_id not in settled:
            review.undo(clerk, office.id, last.id)
            del said[last.a_id][clerk.name]
        elif step == "revisit" and last and last.a_id not in settled:
            review.revisit(clerk, office.id, last.id)
        elif step == "settle" and office.card(office.maria, "disputes"):
            dispute = office.answer(office.maria, 0, desk="disputes")
            settled[dispute.a_id] = dispute.shown[:1]
        elif step == "more":
            keep_going(office.ana, office.id, 3)
        else:
            review.skip(clerk, office.id, card.lease.id)
    opinions = {a_id: set(answers.values()) for a_id, answers in said.items() if answers and a_id not in settled}
    sure = {a_id: answers - {None} for a_id, answers in opinions.items()}
    agreed = {a_id: frozenset.intersection(*answers) for a_id, answers in sure.items() if answers}
    assert office.partners() == {(a_id, b_id) for a_id, chosen in (agreed | settled).items() for b_id in chosen}
    assert queue_progress(office.maria, office.id).disputes == sum(
        None in one or len(one) > 1 for one in opinions.values()
    )
    remembered = snapshot(office)
    signed_in(office.ws, "otto")  # Any other write has the queue state read anew.
    assert snapshot(office) == remembered
