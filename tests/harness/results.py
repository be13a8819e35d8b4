"""Steps on the Results screen."""

from tests.harness.browser import settle
from tests.harness.review import card_text

HEADER, ROW = 35, 30


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    settle(page)


def tick_cases(page, *places):
    """Tick cases of the table of links, counted from 0; -1 is the box that ticks them all."""
    for place in places:
        page.locator(".cases").get_by_role("checkbox").nth(place + 1).check()
    page.get_by_text(f"{page.locator('.cases tbody :checked').count()} selected").wait_for()
    settle(page)


def tick(page, row):
    """Select a row of the first grid, counted from 0. The grid is a canvas."""
    grid = page.get_by_test_id("stDataFrame").filter(visible=True).first
    grid.click(position={"x": 16, "y": HEADER + ROW * row + ROW // 2}, delay=50)
    settle(page)


def metric(page, label):
    value = page.get_by_test_id("stMetric").filter(has_text=label).first.get_by_test_id("stMetricValue")
    return int(value.inner_text().replace(",", ""))


def on_card(page, a, b):
    """The ids behind a card, which shows only values."""

    def find(file, values):
        return next(row[0] for row in file.to_numpy() if set(values) - {"blank"} <= set(row))

    record, candidates = card_text(page)
    return find(a, record), [find(b, values) for values in candidates]
