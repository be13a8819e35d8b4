"""The published methods from the Methods screen, with the real models."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from erl_core.intake.example import products
from erl_core.workspace.quality.services.truth import load_truth, say_what_truth_covers
from tests.harness.browser import download, settle, visit
from tests.harness.projects import make_project

METHODS = ["cosine-logistic", "cross-encoder"]


def pick_only(page, label, options):
    box = page.get_by_test_id("stMultiSelect").filter(has=page.get_by_text(label, exact=True))
    box.get_by_role("button", name="Clear all").click()
    settle(page)
    for option in options:
        box.get_by_role("combobox").fill(option)  # The list draws only the options in view.
        page.get_by_role("option", name=option, exact=True).click()
        settle(page)
    page.keyboard.press("Escape")


@pytest.mark.slow
@pytest.mark.models
def test_an_analyst_compares_the_published_methods_as_they_come_and_fine_tuned(actor, serve, page):
    shops = products(30)
    project = make_project(actor, shops.a.iloc[:, :2], shops.b.iloc[:, :2])
    load_truth(actor, project.id, shops.truth)
    say_what_truth_covers(actor, project.id, "all")
    actor.ws.close()
    visit(page, serve(actor.ws.path), "methods", project.id)
    pick_only(page, "Methods", METHODS)
    pick_only(page, "Candidates for each record (k)", ["5"])
    pick_only(page, "Seeds, one for each split", ["42"])
    page.get_by_text("Also run the fine-tuned forms").click()
    settle(page)
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparison 1 is ready.")).to_be_visible(timeout=500_000)
    settle(page)

    table = pd.read_csv(download(page, "Download CSV")).set_index("method")
    assert set(table.index) == {f"{method}{tuned}" for method in METHODS for tuned in ("", ", fine-tuned")}
    # Chance would find one partner in five candidates.
    assert (table.loc[["cross-encoder", "cross-encoder, fine-tuned"], "mmr"] < 0.6).all()
    page.get_by_role("tab", name="Routing").click()
    settle(page)
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
