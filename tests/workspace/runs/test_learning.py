"""Learning in the background, from the answers to the run that comes into force."""

import time

from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.core.services.jobs import is_busy, job_status, wait_for_job
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.projects.services.projects import update_settings
from erl_core.workspace.quality.services.signoffs import sign_off
from erl_core.workspace.results.services.correcting import reject_links
from erl_core.workspace.results.services.results import overview
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import correct, labels_of
from erl_core.workspace.review.services.queueing import change_policy, keep_going, queue_progress
from erl_core.workspace.review.services.team import set_aside
from erl_core.workspace.runs.services.drafts import commit_draft
from erl_core.workspace.runs.services.learning import background_status, forget_set_aside, learn_if_due
from erl_core.workspace.runs.services.runs import use_run
from erl_core.workspace.runs.services.training import learning_state
from tests.harness.projects import link_here
from tests.harness.workers import jobs_here


def answer(actor, project_id, truth):
    card = review.next_card(actor, project_id)
    partners = set(truth.loc[truth["a_id"] == card.a_id, "b_id"])
    review.answer(actor, project_id, card.lease.id, [one for one in card.shown if one in partners])
    return card


def learn(actor, project_id, meanwhile=lambda: None):
    with actor.ws.transaction():  # The refit cannot be stored before this ends.
        assert learn_if_due(actor.ws, project_id)
        meanwhile()
    while is_busy(actor.ws, project_id):
        time.sleep(0.05)


def test_a_refit_in_the_background_uses_the_runs_settings_and_does_not_refill_the_queue(actor, linked, example):
    first = run_in_force(actor.ws, linked.id)
    for _ in range(25):
        answer(actor, linked.id, example.truth)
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


def test_a_careless_clerks_refit_waits_and_the_model_forgets_answers_that_are_set_aside(actor, deduped):
    def linked_now():
        return overview(actor, deduped.id).counts.linked

    clerk, before = Actor(actor.ws, "carl", Role.MANAGER), linked_now()
    keep_going(actor, deduped.id, 40)
    for _ in range(30):
        card = review.next_card(clerk, deduped.id)
        review.answer(clerk, deduped.id, card.lease.id, card.shown)
    with jobs_here():
        learn(actor, deduped.id)
        draft = get_draft(actor.ws, deduped.id)
        assert run_in_force(actor.ws, deduped.id).id == deduped.run_id
        commit_draft(actor, deduped.id, draft.run.id)
        set_aside(actor, deduped.id, "carl")
        assert linked_now() > before
        assert "refitted without them" in forget_set_aside(actor, deduped.id, "carl")
        wait_for_job(actor, deduped.id)
    assert (linked_now(), run_in_force(actor.ws, deduped.id).labels) == (before, 0)
    assert forget_set_aside(actor, deduped.id, "carl") == ""


def test_three_corrections_under_a_fixed_threshold_change_three_links(actor, linked):
    update_settings(actor, linked.id, threshold=0.99)
    link_here(actor, linked.id)
    before = run_in_force(actor.ws, linked.id).load().cases
    reject_links(actor, linked.id, list(before[before["b_id"] != ""][["a_id", "b_id"]][:3].itertuples(index=False)))
    link_here(actor, linked.id, labels_of(actor, linked.id))
    assert overview(actor, linked.id).counts.linked == (before["b_id"] != "").sum() - 3
