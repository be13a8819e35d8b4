"""Questions on Results, from the first one to the run that their answers put in force."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from erl_core.domain.errors import InputError
from erl_core.domain.questions import Effect
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.rules import Rule
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.projects.services.projects import open_project, update_settings
from erl_core.workspace.quality.services.signoffs import sign_off
from erl_core.workspace.review.services.labels import correct, labels_of
from erl_core.workspace.runs.services.drafts import commit_draft
from erl_core.workspace.runs.services.questions import (
    answer_question,
    asking_state,
    learn_from_answers,
    next_question,
    start_with_distinct,
    undo_answer,
)
from erl_core.workspace.runs.services.thresholds import start_threshold
from tests.harness.browser import click, goto, settle, visit
from tests.harness.projects import make_project
from tests.harness.workers import jobs_here

JOB = {"timeout": 120_000}


@pytest.mark.parametrize("kind", ["linked", "deduped"])
def test_an_answer_labels_one_pair_and_is_in_force_until_it_is_undone(actor, kind, request):
    project = request.getfixturevalue(kind)
    first, asked = run_in_force(actor.ws, project.id), next_question(actor, project.id).question
    pair = asked.a_id, asked.b_id
    assert next_question(actor, project.id, [pair]).question != asked
    update_settings(actor, project.id, k=3)  # Not yet run, so it stays unused.
    with jobs_here():
        effects = []
        for _ in range(2):
            effects.append(answer_question(actor, project.id, *pair, False))
            wait_for_job(actor, project.id)
        assert effects[0].lose > 0 and effects[1] is None
        run, [batch] = run_in_force(actor.ws, project.id), asking_state(actor, project.id).answers
        assert (run.number, run.labels, run.settings) == (2, 1, first.settings)
        assert labels_of(actor, project.id).pairs.to_numpy().tolist() == [[*pair, False, "question"]]
        assert not run.load().candidates.equals(first.load().candidates)
        assert (run.folder / "compared.parquet").samefile(first.folder / "compared.parquet")
        assert next_question(actor, project.id).question != asked
        assert undo_answer(actor, project.id, batch) == Effect(gain=effects[0].lose, lose=effects[0].gain)
        wait_for_job(actor, project.id)
    assert run_in_force(actor.ws, project.id).load().candidates.equals(first.load().candidates)
    assert next_question(actor, project.id).question == asked


def test_questions_outlive_a_new_threshold_and_wait_while_the_run_is_signed_off(actor, linked):
    asked = next_question(actor, linked.id).question
    with jobs_here():
        start_threshold(actor, linked.id, 0.9)
        wait_for_job(actor, linked.id)
    assert next_question(actor, linked.id).question == asked
    sign_off(actor, linked.id, "March")
    with pytest.raises(InputError, match="signed off"):
        answer_question(actor, linked.id, asked.a_id, asked.b_id, True)
    assert not len(labels_of(actor, linked.id))


def test_a_distinct_column_that_the_answers_show_is_offered_and_then_kept(actor, example):
    people, copies = example.a.head(40), {"1": "S", "2": "S", "3": "L"}
    table = pd.concat(people.assign(id=people["id"] + copy, size=size) for copy, size in copies.items())
    fields = [FieldPair(a=name, b=name) for name in people.columns[1:]]
    project = make_project(actor, table, fields=[*fields, FieldPair(a="size", b="size", kind="category")])
    answers = [(one + "1", one + copy, copy == "2") for one in people["id"][:4] for copy in "23"]
    correct(actor, project.id, pd.DataFrame(answers, columns=["a_id", "b_id", "match"]))
    with jobs_here():
        learn_from_answers(actor, project.id)
        wait_for_job(actor, project.id)
        [offer] = asking_state(actor, project.id).distinct
        start_with_distinct(actor, project.id, offer.rule)
        wait_for_job(actor, project.id)
    commit_draft(actor, project.id, get_draft(actor.ws, project.id).run.id)  # A third of the records lose their link.
    run = run_in_force(actor.ws, project.id)
    assert run.settings.rules == open_project(actor, project.id).settings.rules == (Rule.distinct("size"),)
    assert run.load().cases["cluster_id"].nunique() == 80 and not asking_state(actor, project.id).distinct


def test_in_a_browser_an_answer_shows_its_effect_and_undo_brings_the_question_back(actor, example, serve, page):
    project = make_project(actor, example.a, example.b)
    actor.ws.close()
    visit(page, serve(actor.ws.path), "results", project.id)
    click(page, "Answer questions")
    pair, differs = page.locator(".question .pair").first, page.get_by_text("What differs:").locator("..")
    expect(pair.locator("td.record")).not_to_have_count(0)
    first = pair.inner_text(), differs.inner_text()
    click(page, "Different")
    expect(page.get_by_text("1 answered.")).to_be_visible()
    expect(page.get_by_text("will lose a link")).to_be_visible()
    expect(page.get_by_text("Linked records:")).to_contain_text(", from ", **JOB)
    assert pair.inner_text() != first[0]
    click(page, "Undo")
    assert (pair.inner_text(), differs.inner_text()) == first
    expect(page.get_by_text("Learning from the answers…")).to_have_count(0, **JOB)
    expect(page.get_by_text("Linked records:")).not_to_contain_text(", from ")

    click(page, "Back to the results")
    goto(page, "Link")
    page.get_by_role("button", name="Never the same if they differ in").click()
    page.get_by_test_id("stCheckbox").filter(has_text="date_of_birth").click()
    settle(page)
    expect(page.get_by_text("The files or settings have changed")).to_be_visible()
