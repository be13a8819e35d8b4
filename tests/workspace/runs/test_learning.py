"""The quick check and learning in the background, from the answers to the run that comes into force."""

import time

import pytest

from erl_core.domain.errors import InputError
from erl_core.workspace.core.services.jobs import is_busy, job_status, wait_for_job
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.projects.services.projects import open_project, update_settings
from erl_core.workspace.quality.services.signoffs import sign_off
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import correct
from erl_core.workspace.review.services.queueing import change_policy, queue_progress
from erl_core.workspace.runs.services.learning import background_status, learn_if_due
from erl_core.workspace.runs.services.quick_checks import (
    apply_check,
    check_state,
    end_check,
    start_check,
    start_verdict,
)
from erl_core.workspace.runs.services.runs import use_run
from erl_core.workspace.runs.services.training import learning_state
from tests.harness.projects import link_here


def answer(actor, project_id, truth, desk):
    card = review.next_card(actor, project_id, desk)
    partners = set(truth.loc[truth["a_id"] == card.a_id, "b_id"])
    review.answer(actor, project_id, card.lease.id, [one for one in card.shown if one in partners], desk=desk)
    return card


def learn(actor, project_id, meanwhile=lambda: None):
    with actor.ws.transaction():  # The refit cannot be stored before this ends.
        assert learn_if_due(actor.ws, project_id)
        meanwhile()
    while is_busy(actor.ws, project_id):
        time.sleep(0.05)


def test_a_quick_check_asks_its_twenty_cases_and_changes_the_run_only_when_applied(actor, linked, example):
    assert check_state(actor, linked.id).suggested
    start_check(actor, linked.id)
    cards = [answer(actor, linked.id, example.truth, "check") for _ in range(5)]
    start_check(actor, linked.id)
    cards += [answer(actor, linked.id, example.truth, "check") for _ in range(15)]
    assert [card.left for card in cards] == list(range(20, 0, -1))
    assert review.next_card(actor, linked.id, "check") is None
    assert learn_if_due(actor.ws, linked.id) is None

    # The analyst links again before the verdict, which is then of that run and no other.
    update_settings(actor, linked.id, fields=run_in_force(actor.ws, linked.id).settings.fields[:-2])
    link_here(actor, linked.id)
    checked = run_in_force(actor.ws, linked.id)
    start_verdict(actor, linked.id)
    wait_for_job(actor, linked.id)
    finding = check_state(actor, linked.id).finding
    assert open_project(actor, linked.id).run_id == checked.id
    assert finding.offer.fields, "The fields that were taken out are missed."
    use_run(actor, linked.id, linked.run_id)
    assert check_state(actor, linked.id).finding is None
    use_run(actor, linked.id, checked.id)

    apply_check(actor, linked.id)
    with pytest.raises(InputError, match="applied already"):
        apply_check(actor, linked.id)
    wait_for_job(actor, linked.id)
    assert (run_in_force(actor.ws, linked.id).reason, learning_state(actor, linked.id).new) == ("quick check", 0)


def test_a_check_of_one_file_that_is_given_up_leaves_the_queue_as_it_was(actor, deduped):
    before = queue_progress(actor, deduped.id).left
    start_check(actor, deduped.id)
    assert review.next_card(actor, deduped.id, "check").left == 20
    end_check(actor, deduped.id)
    state = check_state(actor, deduped.id)
    assert (state.open, state.suggested, queue_progress(actor, deduped.id).left) == (False, False, before)


def test_a_refit_in_the_background_uses_the_runs_settings_and_does_not_refill_the_queue(actor, linked, example):
    first = run_in_force(actor.ws, linked.id)
    for _ in range(25):
        answer(actor, linked.id, example.truth, "review")
    left = queue_progress(actor, linked.id).left
    update_settings(actor, linked.id, threshold=0.99)
    learn(actor, linked.id)
    run = run_in_force(actor.ws, linked.id)
    assert (run.labels, run.settings) == (25, first.settings)
    assert queue_progress(actor, linked.id).left <= left + 5
    assert learning_state(actor, linked.id).curve[-1]["cases"] == 25
    assert job_status(actor, linked.id) is None
    assert learn_if_due(actor.ws, linked.id) is None
    assert "Run 2 learnt from 25" in background_status(actor, linked.id)
    use_run(actor, linked.id, first.id)
    assert ("Run 2" in background_status(actor, linked.id), learn_if_due(actor.ws, linked.id)) == (False, None)


def test_the_background_never_replaces_a_run_that_is_signed_off_or_that_came_meanwhile(actor, linked, example):
    correct(actor, linked.id, example.truth[:12].assign(match=True))
    learn(actor, linked.id, lambda: link_here(actor, linked.id))
    assert run_in_force(actor.ws, linked.id).reason == "link"
    assert "not used" in background_status(actor, linked.id)
    sign_off(actor, linked.id, "March")
    assert learn_if_due(actor.ws, linked.id) is None
    assert "signed off" in background_status(actor, linked.id)
    change_policy(actor, linked.id, learn=False)
    assert "only when you refit" in background_status(actor, linked.id)
