"""The quick check in a browser, from the offer on Results to the learning curve on Train."""

from playwright.sync_api import expect

from erl_core.workspace.review.services import review
from erl_core.workspace.runs.services.quick_checks import start_check
from tests.harness.browser import click, goto, visit
from tests.harness.projects import make_project
from tests.harness.review import press

JOB = {"timeout": 120_000}


def test_the_last_answers_of_a_quick_check_lead_to_a_verdict_and_one_button_applies_it(actor, example, serve, page):
    project = make_project(actor, example.a, example.b)
    start_check(actor, project.id)
    for _ in range(18):
        card = review.next_card(actor, project.id, "check")
        partners = example.truth.loc[example.truth["a_id"] == card.a_id, "b_id"]
        review.answer(actor, project.id, card.lease.id, list({*card.shown} & {*partners}), desk="check")
    actor.ws.close()
    visit(page, serve(actor.ws.path), "results", project.id)

    click(page, "Go on with the check")
    press(page, "0")
    click(page, "Finish later")
    expect(page.get_by_text("The quick check has 1 case left.")).to_be_visible()
    click(page, "Go on with the check")
    page.locator("#desk[data-ready]").wait_for()
    page.keyboard.press("0")

    expect(page.get_by_text("The quick check says: ")).to_be_visible(**JOB)
    page.get_by_role("button", name="Apply what was learnt").click()
    expect(page.get_by_text("Run 2 linked")).to_be_visible(**JOB)
    goto(page, "Train")
    page.get_by_role("tab", name="Learning").click()
    expect(page.get_by_text("of 20 held-out cases wrong")).to_be_visible()
    expect(page.locator(".js-plotly-plot .point")).to_have_count(4)
    page.get_by_text("Learn while clerks work").click()
    expect(page.get_by_text("The model changes only when you refit it.")).to_be_visible()
    page.get_by_role("tab", name="Fine-tune").click()
    expect(page.get_by_text("Unlikely to pay here")).to_have_count(2)
