"""A manager's whole job, in the browser."""

import json
import re
import zipfile

from playwright.sync_api import expect

from erl_core.evaluation.verdicts import percent
from erl_core.intake.example import people
from tests.harness.browser import click, download, fill, goto, new_page, visit
from tests.harness.projects import make_project
from tests.harness.results import on_card, tab
from tests.harness.review import press

FILES, CASES = people(120, noise=0.2), 20


def answer_from_the_truth(page):
    partner_of = dict(FILES.truth.itertuples(index=False))
    a_id, shown = on_card(page, FILES.a, FILES.b)
    press(page, str(shown.index(partner_of[a_id]) + 1) if partner_of.get(a_id) in shown else "0")


def fetched_by(page):
    return page.evaluate("performance.getEntriesByType('resource').map(one => one.name)")


def test_a_manager_plans_an_audit_reads_its_interval_and_takes_the_report_offline(actor, page, browser, serve):
    project = make_project(actor, FILES.a, FILES.b, name="People")
    actor.ws.close()
    visit(page, serve(actor.ws.path), "quality", project.id)
    expect(page.get_by_role("heading", name="Nobody has measured yet")).to_be_visible()

    promise = page.get_by_text("should give these margins")
    fill(page, "Cases in all", CASES)
    few = float(re.search(r"±([\d.]+)%", promise.inner_text())[1])
    page.get_by_text("Margin", exact=True).click()
    fill(page, "Wanted margin (± %)", round(few / 2, 1))
    assert CASES < int(promise.inner_text().split()[0]) <= len(FILES.a)
    page.get_by_text("Number of cases", exact=True).click()
    fill(page, "Cases in all", 10)
    expect(page.get_by_text("Choose from 20 to 120 cases.")).to_be_visible()
    expect(page.get_by_role("button", name="Start the audit")).to_be_disabled()
    fill(page, "Cases in all", CASES)
    click(page, "Start the audit")
    page.get_by_role("link", name=f"{CASES} cases in the clerks' queue").click()
    for _ in range(CASES):
        answer_from_the_truth(page)

    goto(page, "Quality")
    headline = page.get_by_role("heading", name="links are false").inner_text().strip()
    expect(page.get_by_text("From the audit").first).to_be_visible()
    expect(page.get_by_text("Go by these")).to_be_visible()
    assert not [name for name in fetched_by(page) if "plotly" in name.lower()]
    for name, text in (("Causes", "Where the errors arise"), ("Who is missed", "too few checked")):
        tab(page, name)
        expect(page.get_by_text(text).first).to_be_visible()
    assert [name for name in fetched_by(page) if "plotly" in name.lower()]
    tab(page, "Report and sign-off")
    page.get_by_label("False links (FLR) at most, in %").fill("90")
    page.get_by_label("Missed matches (MMR) at most, in %").fill("0")
    click(page, "Save targets")
    expect(page.get_by_text("(FLR) at most 90%:")).to_contain_text(re.compile(r"90%: \S* ?met"))

    figures = json.loads(download(page, "As JSON").read_bytes())
    rates = figures["rates"][0]
    assert (rates["source"], figures["audit"]["answered"]) == ("audit", CASES)
    assert rates["flr_low"] < rates["flr_high"]
    assert headline.startswith(f"Between {percent(rates['flr_low'])} and {percent(rates['flr_high'])} of the")

    offline, fetched, faults = new_page(browser), [], []
    offline.context.set_offline(True)
    offline.on("request", lambda request: fetched.append(request.url))
    offline.on("pageerror", lambda error: faults.append(error))
    report = download(page, "Download report").as_uri()
    offline.goto(report)
    expect(offline.locator(".lead")).to_contain_text(headline)
    expect(offline.locator(".plotly-graph-div:has(.trace)")).to_have_count(3)
    assert (fetched, faults) == ([report], [])
    offline.context.close()

    fill(page, "Name of the sign-off", "March")
    page.get_by_role("button", name="Sign off").dblclick()
    with zipfile.ZipFile(download(page, "Download sign-off")) as archive:
        assert json.load(archive.open("report.json"))["summary"] == headline
