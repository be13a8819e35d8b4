"""From three uploads, through a review and a split, to the download."""

import pandas as pd
from playwright.sync_api import expect

from tests.harness.browser import choose, click, download, fill, goto, settle, upload, visit
from tests.harness.sources import registry


def test_three_uploads_become_entities_that_are_reviewed_split_and_downloaded(serve, page, tmp_path):
    tables, truth = registry()
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    visit(page, server := serve(tmp_path / "workspace"))
    page.get_by_text("Unify many files").click()
    click(page, "Create project")
    upload(page, "Files, up to 20", [tmp_path / f"{name}.csv" for name in tables])
    duplicates = page.get_by_role("checkbox", name="May hold duplicates")
    expect(duplicates).to_have_count(3)
    settle(page)
    assert [box.is_checked() for box in duplicates.all()[1:]] == [False, True]
    page.get_by_text("May hold duplicates").first.click()  # Twins among the patients look like duplicates.
    expect(duplicates.first).not_to_be_checked()
    settle(page)
    click(page, "Link the files")
    expect(page.get_by_text("records in 3 sources")).to_be_visible()

    goto(page, "Review")
    card = page.locator("#desk[data-ready]").evaluate("desk => desk.getRootNode().desk.card")
    assert card["grouped"] and card["record"][0] in tables
    page.keyboard.press("Enter")
    expect(page.locator("#desk")).not_to_have_attribute("data-case", card["id"])

    goto(page, "Entities")
    fill(page, "Search for anyone", "visits|v7")
    choose(page, "Records that are someone else", "visits|v7")
    page.keyboard.press("Escape")
    click(page, "Split them off")
    expect(page.get_by_text("Split into the entities")).to_be_visible()
    found = pd.read_csv(download(page, "Download entities"), dtype=str).set_index(["source", "id"])
    assert len(found) == len(truth)
    assert (found["entity_id"] == found.loc[("visits", "v7"), "entity_id"]).sum() == 1
    assert (found["decided_by"] == "clerk").sum() >= 2
    assert "Traceback" not in server.log and "ERROR" not in server.log
