"""From two files to better links, all in the browser, on a server that is started as a user starts it."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from erl_core.intake.formats.reading import read_table
from erl_core.intake.records import load_records
from tests.harness.browser import click, download, fill, goto, settle, upload, visit
from tests.harness.cards import hidden_words
from tests.harness.results import metric, tab
from tests.harness.server import SERVE, Server

ANSWERS = 10


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("path") / "workspace", SERVE) as started:
        yield started


def read_links(page):
    return pd.read_csv(download(page, "Download links"), dtype=str, keep_default_na=False).set_index("a_id")


def answer_by_keyboard(page, a, b):
    """Choose the first candidate, the second, or none, in turn. Returns the partner given to each A id."""
    answers = {}
    for turn in range(ANSWERS):
        card = page.locator("#desk[data-ready]").evaluate("desk => desk.getRootNode().desk.card")
        assert hidden_words(page) == []
        (a_id,) = a.ids[a.values.isin(card["record"]).sum(axis=1).pipe(lambda agreeing: agreeing == agreeing.max())]
        number = min((1, 1, 2, 1, 0)[turn % 5], len(card["lines"]))
        answers[a_id] = b.ids[card["lines"][number - 1]["row"]] if number else ""
        page.keyboard.press(str(number))
        expect(page.locator("#desk")).not_to_have_attribute("data-case", card["id"])
    return answers


def test_two_pasted_lists_become_a_workbook_in_three_clicks(page, server, example):
    a, b = ((side["surname"] + ", " + side["first_name"] + ", " + side["street"]) for side in (example.a, example.b))
    visit(page, server)
    click(page, "Find the matches")
    expect(page.get_by_text("Drop a file or paste a list first.")).to_be_visible()
    fill(page, "Or paste a list", "\n".join(a))
    fill(page, "And a second list", "\n".join(b))
    click(page, "Find the matches")
    page.get_by_text("Excel", exact=True).click()
    settle(page)
    sheet = read_table(download(page, "Download links")).cells
    assert sheet["entry_a"].tolist() == a.str.strip().tolist()
    assert (sheet["entry_b"] != "").sum() == metric(page, "Linked") > 150

    tab(page, "Export")
    page.get_by_role("button", name="Clear all").first.click()
    tab(page, "Links")
    columns = read_table(download(page, "Download links")).cells.columns
    assert ("entry_a" in columns, "entry_b" in columns) == (False, True)
    page.get_by_role("button", name="Why?").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("reaches the threshold")


def test_two_dropped_files_become_links_that_hold_the_clerks_answers(page, server, public_set):
    files = [public_set("abt-buy") / "raw" / name for name in ("Abt.csv", "Buy.csv", "abt_buy_perfectMapping.csv")]
    a, b = load_records(files[0]), load_records(files[1])
    visit(page, server)
    page.locator("input[type=file]").set_input_files(files[:2])
    click(page, "Find the matches")
    before = read_links(page)
    truth = pd.read_csv(files[2], dtype=str)
    assert before.index.tolist() == a.ids.tolist()
    correct = set(before["b_id"].items()) & set(truth.itertuples(index=False, name=None))
    assert len(correct) > 0.8 * max((before["b_id"] != "").sum(), truth.iloc[:, 0].nunique())

    goto(page, "Quality")
    upload(page, "Truth file", files[2])
    charts = page.get_by_test_id("stPlotlyChart").filter(visible=True)
    expect(page.get_by_text("Go by these")).to_be_visible()
    goto(page, "Results")
    tab(page, "How sure")
    expect(page.get_by_text("of links false")).to_have_count(4)
    expect(charts.filter(has_text="99.99%")).to_have_count(2)

    goto(page, "Review")
    answers = answer_by_keyboard(page, a, b)
    goto(page, "Train")
    click(page, "Refit the scorer")
    expect(page.get_by_text("Run 2 linked")).to_be_visible()
    click(page, "Roll back to run 1")
    expect(page.get_by_text("Run 2 linked")).to_have_count(0)

    visit(page, server.restart())
    expect(page.get_by_text(f"{ANSWERS} reviewed")).to_be_visible()
    goto(page, "Results")
    after = read_links(page)
    assert after.loc[after["decided_by"] == "clerk", "b_id"].to_dict() == answers
    assert len(answers) == ANSWERS
    assert any(before["b_id"][a_id] != b_id for a_id, b_id in answers.items())
    assert "Traceback" not in server.log and "ERROR" not in server.log
