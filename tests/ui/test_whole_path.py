"""From two files to better links, all in the browser."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from erl_core.intake.records import load_records
from tests.harness.browser import click, download, fill, goto, upload, visit
from tests.harness.results import tab

ANSWERS = 20


@pytest.fixture(params=["example", "abt-buy"])
def files(request, tmp_path, example, public_set):
    """File A, file B and the truth."""
    if request.param == "abt-buy":
        return [public_set("abt-buy") / "raw" / name for name in ("Abt.csv", "Buy.csv", "abt_buy_perfectMapping.csv")]
    for name in ("a", "b", "truth"):
        getattr(example, name).to_csv(tmp_path / f"{name}.csv", index=False)
    return [tmp_path / f"{name}.csv" for name in ("a", "b", "truth")]


def read_links(page):
    return pd.read_csv(download(page, "Download links"), dtype=str, keep_default_na=False).set_index("a_id")


def answer_by_keyboard(page, a, b):
    """Choose the first candidate, the second, or none, in turn. Returns the partner given to each A id."""
    answers = {}
    for turn in range(ANSWERS):
        card = page.locator("#desk[data-ready]").evaluate("desk => desk.getRootNode().desk.card")
        (a_id,) = a.ids[a.values.isin(card["record"]).sum(axis=1).pipe(lambda agreeing: agreeing == agreeing.max())]
        number = min((1, 1, 2, 1, 0)[turn % 5], len(card["lines"]))
        answers[a_id] = b.ids[card["lines"][number - 1]["row"]] if number else ""
        page.keyboard.press(str(number))
        expect(page.locator("#desk")).not_to_have_attribute("data-case", card["id"])
    return answers


def test_two_files_become_links_that_hold_the_clerks_answers(files, page, serve, tmp_path):
    a, b = load_records(files[0]), load_records(files[1])
    server = serve(tmp_path / "workspace")
    visit(page, server)
    fill(page, "Name of a new project", "First try")
    click(page, "Create project")
    upload(page, "File A", files[0])
    upload(page, "File B", files[1])

    click(page, "Link the files")
    click(page, "See the results")
    before = read_links(page)
    truth = pd.read_csv(files[2], dtype=str)
    assert before.index.tolist() == a.ids.tolist()
    correct = set(before["b_id"].items()) & set(truth.itertuples(index=False, name=None))
    assert len(correct) > 0.8 * max((before["b_id"] != "").sum(), truth.iloc[:, 0].nunique())

    goto(page, "Quality")
    upload(page, "Truth file", files[2])
    charts = page.get_by_test_id("stPlotlyChart").filter(visible=True)
    expect(charts).to_have_count(4)
    expect(charts.filter(has_text="FLR").filter(has_text="MMR")).to_have_count(3)
    goto(page, "Results")
    tab(page, "How sure")
    expect(page.get_by_role("heading", name="Gap quartiles")).to_be_visible()
    expect(charts.filter(has_text="Q4").filter(has_text="FLR")).to_have_count(1)

    goto(page, "Review")
    answers = answer_by_keyboard(page, a, b)
    goto(page, "Train")
    click(page, "Refit the scorer")
    expect(page.get_by_text("Run 2 linked")).to_be_visible()

    visit(page, server.restart())
    expect(page.get_by_text(f"{ANSWERS} reviewed")).to_be_visible()
    goto(page, "Results")
    after = read_links(page)
    assert after.loc[after["decided_by"] == "clerk", "b_id"].to_dict() == answers
    assert len(answers) == ANSWERS
    assert any(before["b_id"][a_id] != b_id for a_id, b_id in answers.items())
    assert "Traceback" not in server.log and "ERROR" not in server.log
