"""A draft's preview, and what outlives it, in the browser."""

import pandas as pd
from playwright.sync_api import expect

from erl_core.intake.example import people
from tests.harness.browser import click, download, goto, settle, upload, visit
from tests.harness.projects import link_here, make_project
from tests.harness.results import tab


def test_a_draft_is_shown_before_it_counts_and_a_column_stays_out_of_the_download(actor, serve, page, tmp_path):
    example = people(80)
    project = link_here(actor, make_project(actor, example.a, example.b).id)
    actor.ws.close()
    visit(page, serve(actor.ws.path), "results", project.id)
    tab(page, "Export")
    column = example.b.columns[-1]
    page.get_by_role("combobox").last.press("Backspace")
    settle(page)
    assert f"{column}_b" not in pd.read_csv(download(page, "Download links"))

    example.b.head(5).to_csv(tmp_path / "cut.csv", index=False)
    tab(page, "Repeat")
    upload(page, "New version of file B", tmp_path / "cut.csv")
    click(page, "Link the new version")
    expect(page.get_by_text("Rows of B would fall from 80 to 5")).to_be_visible()
    settle(page)
    assert pd.read_csv(download(page, "Download links"))["b_id"].count() > 40
    click(page, "Put it in force")
    links = pd.read_csv(download(page, "Download links"))
    assert (links["b_id"].count() <= 5, f"{column}_a" in links, f"{column}_b" in links) == (True, True, False)

    goto(page, "Train")
    click(page, "Roll back to run 2")
    expect(page.get_by_text("Run 2 is in force")).to_be_visible()
    expect(page.get_by_text("What changed since run 1")).to_be_visible()
