"""Three users do their whole job on generated files. Those who use the card or the table of cases need a browser."""

import datetime as dt
import random
from decimal import Decimal

import pandas as pd
import pytest
from playwright.sync_api import expect

from erl_core.domain.tasks import DEDUPE
from erl_core.intake.example import duplicates, people, products
from erl_core.intake.formats.writing import write_table
from erl_core.workspace.projects.services.projects import create_project
from erl_core.workspace.review.services import review
from tests.harness.browser import choose, click, download, fill, settle, unfold, upload, visit
from tests.harness.results import metric, on_card, tab, tick_cases


@pytest.fixture
def saved(tmp_path):
    def save(table, name):
        write_table(table, tmp_path / name)
        return tmp_path / name

    return save


def start(page, server, name):
    visit(page, server)
    fill(page, "Name of a new project", name)
    page.get_by_text("Link two files", exact=True).click()
    click(page, "Create project")


def link(page):
    click(page, "Link the files")
    click(page, "See the results")


def repeat(page, label, path):
    tab(page, "Repeat")
    upload(page, label, path)
    click(page, "Link the new version")
    expect(page.get_by_text("not yet in force")).to_be_visible()
    click(page, "Put it in force")
    expect(page.get_by_text("The latest files have been in force")).to_be_visible()
    settle(page)


def table(page, label):
    return pd.read_csv(download(page, label), dtype=str, keep_default_na=False)


def waiting(links):
    return set(links["a_id"][links["status"] == "awaiting review"])


def test_a_registry_is_asked_again_only_when_the_missing_death_arrives(actor, user, serve, page):
    world, rng = people(160, noise=0.05), random.Random(1)

    def days(year):
        return [(dt.date(year, 1, 1) + dt.timedelta(rng.randrange(700))).isoformat() for _ in range(160)]

    patients, deaths = world.a.assign(diagnosed=days(2015)), world.b.assign(died=days(2020))
    death_of, (namesake, early_death) = dict(world.truth.itertuples(index=False)), world.truth.iloc[0]
    unreported = world.truth["b_id"].tail(60)
    reported = deaths[~deaths["id"].isin(unreported)].index
    deaths.loc[deaths["id"] == early_death, "died"] = "2009-05-17"

    user.visit("data", project := create_project(actor, "Registry").id)
    user.upload("File A", "patients.csv", patients)
    user.upload("File B", "deaths.csv", deaths.loc[reported])
    user.click("Link the files")
    user.visit("results", project)
    assert user.table("Download links").set_index("a_id")["b_id"][namesake] == early_death
    user.open("Adjust")
    user.choose("Column of A", "diagnosed")
    user.choose("Test", "is after or more than")
    user.choose("Column of B", "died")
    user.click("Add the rule")
    user.click("Apply the rules")
    assert "Run 2 linked" in user.words
    links = user.table("Download links")
    assert list(links.set_index("a_id").loc[namesake, ["b_id", "decided_by"]]) == ["", "rule"]

    answered, late = set(), []
    while len(answered) < 5 or len(late) < 2:
        card = review.next_card(actor, project)
        death = death_of.get(card.a_id)
        review.answer(actor, project, card.lease.id, [death] if death in card.shown and card.a_id != namesake else [])
        answered.add(card.a_id)
        late += [card.a_id] * (death in unreported.array)

    arrived = pd.concat([deaths.loc[reported], deaths[deaths["id"] == death_of[late[0]]]])
    user.visit("results", project)
    user.open("Repeat")
    user.upload("New version of file B (deaths.csv)", "deaths, June.csv", arrived.sample(frac=1, random_state=1))
    user.click("Link the new version")
    user.click("Put it in force")
    assert "Reopened 1: a plausible new candidate arrived." in user.words
    links = user.table("Download links")
    assert waiting(links) & answered == {late[0]}
    assert links.set_index("a_id")["b_id"][namesake] == ""

    actor.ws.close()
    visit(page, serve(actor.ws.path), "review", project)
    patient, candidates = on_card(page, patients, deaths)
    assert (patient, death_of[patient] in candidates) == (late[0], True)
    expect(page.locator("#context")).to_contain_text("a plausible new candidate arrived")


def test_a_retailer_is_asked_only_about_the_new_rows_of_next_weeks_list(page, serve, saved, tmp_path):
    world, rng = products(210), random.Random(2)
    offers = world.a.assign(product=world.a["name"].str.replace(" ", " - ", n=1))[["id", "product", "price"]]
    offers = offers.sample(frac=1, random_state=2)
    catalogue = world.b.assign(brand=world.b["name"].str.split(n=1).str[0], name=world.b["name"].str.split(n=1).str[1])

    start(page, serve(tmp_path / "workspace"), "Retailer")
    upload(page, "File A", saved(offers.head(200), "week 1.xlsx"))
    upload(page, "File B", saved(catalogue[["id", "brand", "name", "price"]], "catalogue.csv"))
    tab(page, "File A")
    unfold(page, "Prepare")
    choose(page, "New step", "Split a column")
    choose(page, "Column", "product")
    fill(page, "Split at", " - ")
    fill(page, "New columns", "brand, name")
    click(page, "Add step")
    link(page)

    first = table(page, "Download links").query("b_id != ''").head(10)
    tick_cases(page, 0, 1)
    click(page, "Reject")
    click(page, "Undo")
    assert metric(page, "Decided by a person") == 0
    tick_cases(page, *range(6))
    click(page, "Accept")
    tick_cases(page, *range(6, 10))
    click(page, "Reject")
    assert metric(page, "Decided by a person") == 10
    choose(page, "Show", "Awaiting review")
    tick_cases(page, -1)
    click(page, "Reject")
    answers = metric(page, "Decided by a person")
    assert (answers > 10, metric(page, "Awaiting review")) == (True, 0)

    dearer = [f"{float(price) * rng.uniform(1.01, 1.05):.2f}" for price in offers["price"]]
    repeat(page, "New version of file A", saved(offers.assign(price=dearer), "week 2.xlsx"))
    expect(page.get_by_text("10 new, 0 changed in a compared column, 0 gone")).to_be_visible()
    expect(page.get_by_text(f"Answers kept: {answers} of {answers}.")).to_be_visible()
    after, new_rows = table(page, "Download links"), set(offers["id"].tail(10))
    corrected = after.set_index("a_id")["b_id"][first["a_id"]]
    assert list(corrected.array == first["b_id"].array) == [True] * 6 + [False] * 4
    assert set() < waiting(after) <= new_rows
    added = table(page, "Download the changes").query("change == 'new'")
    assert set(added["a_id"]) & new_rows == set(after.query("b_id != ''")["a_id"]) & new_rows != set()


def test_a_charity_gets_one_row_for_each_donor_and_loses_nothing(actor, user):
    rng, world = random.Random(3), duplicates(200)
    donors = world.a.assign(
        gifts=[f"{rng.randrange(100, 50_000) / 100:.2f}" for _ in range(200)],
        opt_out=rng.choices(["no", "", "yes"], [5, 3, 2], k=200),
    )
    user.visit("data", project := create_project(actor, "Charity", DEDUPE).id)
    user.upload("File", "donors.csv", donors)
    user.click("Find duplicates")
    user.visit("results", project)
    left = user.metric("Left after merging")

    user.open("Merge")
    user.choose("What should “gifts” keep?", "Sum")
    assert not user.controls("What should “gifts” keep?")
    user.choose("first_name", "Sum")
    assert "is not a number" in user.words
    user.choose("first_name", "Fullest")
    user.tick(0)
    user.choose("Column to change", "town")
    user.choose("Value", "Nowhere")
    user.click("Use this value")
    merged, retired = user.table("Merged records"), user.table("Retired ids")

    assert len(merged) == left == pytest.approx(140, abs=5)
    assert sum(map(Decimal, merged["gifts"])) == sum(map(Decimal, donors["gifts"]))
    assert sorted([*merged["id"], *retired["retired_id"]]) == sorted(donors["id"])
    survivor = donors["id"].replace(dict(retired.itertuples(index=False)))
    assert set(merged["id"][merged["opt_out"] == "yes"]) == set(survivor[donors["opt_out"] == "yes"])
    longest = donors["first_name"].str.len().groupby(survivor).max()
    assert list(merged["first_name"].str.len()) == list(longest[merged["id"]])
    assert (merged["town"] == "Nowhere").sum() == 1
