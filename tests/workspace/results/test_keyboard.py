"""Correcting links without a mouse."""

from playwright.sync_api import expect

from tests.harness.browser import settle, visit
from tests.harness.scores import named


def test_reject_is_three_tabs_from_any_row(ws, scored, serve, page):
    a, b = ([f"{side}{number}" for number in range(60)] for side in "ab")
    project = scored(named(a), named(b), [(*pair, 0.9) for pair in zip(a, b, strict=True)])
    ws.close()
    visit(page, serve(ws.path), "results", project)
    page.get_by_label("Tick a0", exact=True).focus()
    for key in ("ArrowDown", "ArrowDown", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_text("1 selected")).to_be_visible()
    settle(page)
    for key in ("Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.innerText") == "Reject"
    page.keyboard.press("Enter")
    expect(page.get_by_text("Rejected: 1 record")).to_be_visible()
    expect(page.get_by_label("Tick a2", exact=True)).to_have_count(0)
