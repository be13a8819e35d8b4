"""The Train screen, with the real models."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from erl_core.domain.settings.neural import Neural, Route, Routing
from erl_core.intake.example import products
from erl_core.workspace.core.services.jobs import wait_for_job
from tests.harness.browser import click, fill, goto, settle, unfold, upload, visit
from tests.harness.projects import make_project
from tests.harness.screens import drawn, labelled, words_on
from tests.harness.server import SERVE
from tests.harness.workers import jobs_here

SHOPS = products(60)
TRAINING = {"timeout": 300_000}
"""A worker has low priority, and must import torch first."""


@pytest.fixture
def project(actor):
    """A project of two shops, in which the cross-encoder would read the 15 hardest cases."""
    routing = Routing(cross_encoder=Route(by="budget", value=15))
    return make_project(actor, SHOPS.a, SHOPS.b, routing=routing, neural=Neural(epochs=2, training_pairs=40))


@pytest.fixture
def opened(actor, project, serve, page):
    actor.ws.close()
    server = serve(actor.ws.path, command=SERVE)
    visit(page, server, "train", project.id)
    return server


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def links(page):
    """Fetched by its address, which saves a visit to Results."""
    address = urlsplit(page.url)
    reply = page.request.get(f"http://{address.netloc}/download/{parse_qs(address.query)['project'][0]}/links")
    assert reply.ok
    return reply.text()


def start(page, role):
    tab(page, "Fine-tune")
    page.get_by_role("button", name=f"Fine-tune the {role}").click()
    expect(page.get_by_role("tab", name="Runs", selected=True)).to_be_visible()


@pytest.mark.slow
@pytest.mark.models
def test_a_clerks_answers_fine_tune_each_model_and_rolling_back_restores_the_links(opened, page):
    click(page, "Review the hard cases")
    for _ in range(10):
        case = page.locator("[data-ready]").get_attribute("data-case")
        page.keyboard.press("1")
        page.locator(f'[data-ready]:not([data-case="{case}"])').wait_for()
    original = links(page)
    goto(page, "Train")
    expect(page.get_by_text("10 labelled records")).to_be_visible()

    for number, role, steps in ((2, "cross-encoder", 4), (3, "bi-encoder", 2)):
        start(page, role)
        expect(page.get_by_text(f"The gate's verdict on the {role}: too few labels to tell")).to_be_visible(**TRAINING)
        losses = page.locator(".js-plotly-plot").filter(has_text="Training step").locator(".point")
        expect(losses).to_have_count(steps)
        expect(page.get_by_text("Run 1 is in force.")).to_be_visible()

        click(page, f"Use run {number} anyway")
        expect(page.get_by_text(f"Run {number} is in force, with a fine-tuned {role}.")).to_be_visible()
        changed = links(page)
        assert changed != original
        assert ("cross-encoder" in changed) == (role == "cross-encoder")

        click(page, "Roll back to run 1")
        assert links(page) == original


@pytest.mark.slow
@pytest.mark.models
def test_killing_the_worker_during_training_changes_nothing_and_the_screen_says_so(opened, page, tmp_path):
    SHOPS.truth[:20].to_csv(tmp_path / "labels.csv", index=False)
    tab(page, "Import labels")
    upload(page, "File of labels", tmp_path / "labels.csv")
    expect(page.get_by_text("20 labelled records")).to_be_visible()
    original = links(page)

    tab(page, "Fine-tune")
    unfold(page, "Training settings")
    fill(page, "Epochs", 100)
    fill(page, "Most training pairs", 100_000)
    start(page, "cross-encoder")
    expect(page.locator(".js-plotly-plot").filter(has_text="Training step")).to_be_visible(**TRAINING)
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    (worker,) = opened.workers
    worker.kill()

    expect(page.get_by_text("The worker process was stopped before it finished")).to_be_visible()
    tab(page, "Runs")
    expect(page.get_by_text("Run 1 is in force.")).to_be_visible()
    expect(page.get_by_text("20 labelled records")).to_be_visible()
    assert links(page) == original


def test_the_analyst_sees_what_a_budget_sends_where_before_applying_it(actor, project):
    def rerun():
        app.session_state["train-tabs-0"] = "Routing"
        app.run()

    with drawn(actor.ws, "train", project.id) as app, jobs_here():
        rerun()
        labelled(app.selectbox, "Cases for the cross-encoder").set_value("none")
        labelled(app.selectbox, "Cases for clerks").set_value("budget")
        rerun()
        labelled(app.number_input, "Cases").set_value(12)
        rerun()
        assert "Clerks get **12 cases**, about 3 minutes of work." in words_on(app)
        assert "Decided automatically: 48" in app.get("plotly_chart")[0].proto.spec
        labelled(app.button, "Apply the routing").click()
        rerun()
        wait_for_job(actor, project.id)
        rerun()
        assert "Run 2 linked" in words_on(app)
        assert labelled(app.button, "Apply the routing").disabled
