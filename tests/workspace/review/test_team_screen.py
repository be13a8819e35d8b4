"""A team at work."""

import re

import pandas as pd
from playwright.sync_api import expect

from erl_core.workspace.accounts.services.sessions import sign_in
from erl_core.workspace.core.services.access import COOKIE, actor_for
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.queueing import change_policy
from erl_core.workspace.review.store.labels import project_labels
from tests.harness.answering import say
from tests.harness.browser import click, download, goto, visit
from tests.harness.results import metric, tab
from tests.harness.review import card_text, page_of, press
from tests.harness.scores import named
from tests.harness.screens import drawn, labelled, words_on
from tests.harness.user import at_the_screens


def read(page, label):
    return pd.read_csv(download(page, label), dtype=str, keep_default_na=False)


def test_two_clerks_disagree_and_the_managers_decision_reaches_the_export_and_the_next_run(office, browser):
    change_policy(office.maria, office.id, second_share=1)
    with office.serve() as server:
        carl, cleo, maria = (page_of(browser, server, actor) for actor in (office.carl, office.cleo, office.maria))
        visit(carl, server, "review", office.id)
        case = card_text(carl)
        press(carl, "n", *"twins", "Enter", "1")
        visit(cleo, server, "review", office.id)
        assert card_text(cleo) == case and "carl" not in cleo.locator("#desk").inner_text()
        press(cleo, "0")
        carl.context.close()
        cleo.context.close()

        visit(maria, server, "team", office.id)
        assert metric(maria, "Disputes") == 1 and set(office.download("labels")["label"]) == {"0"}
        tab(maria, "Disputes")
        assert card_text(maria) == case
        expect(maria.locator("#answers li")).to_have_text(["carl: match with 1 — “twins”", "cleo: no match"])
        press(maria, "2")
        expect(maria.get_by_text("No dispute is waiting")).to_be_visible()
        tab(maria, "History")
        history = read(maria, "Download all judgements")
        assert history["clerk"].tolist() == ["carl", "cleo", "maria"]
        a_id, (rejected, settled, *_) = history["a_id"][0], history["shown"][0].split(" | ")
        expect(maria.get_by_role("combobox", name="Case")).to_have_value(re.compile(f"^{a_id}: "))

        goto(maria, "Train")
        click(maria, "Refit the scorer")
        expect(maria.get_by_text("Run 2 linked")).to_be_visible()
        link = office.download("links").set_index("a_id").loc[a_id]
        assert (link["b_id"], link["decided_by"]) == (settled, "clerk")
        maria.context.close()
    with Workspace(office.ws.path) as ws:
        run, labels = run_in_force(ws, office.id).load(), project_labels(ws, office.id)
    assert list(run.learned_from) == [a_id]
    assert labels.pairs.set_index("b_id")["match"][[rejected, settled]].tolist() == [False, True]


def test_a_manager_runs_the_team_from_the_team_screen(office):
    office.answer(office.carl, 0)
    with at_the_screens(office.maria) as maria:
        maria.visit("team", office.id)
        maria.open("Set a clerk's answers aside, or restore them")
        maria.click("Set answers aside")
        assert not office.labels()
        maria.click("Restore answers")
        assert office.labels()

        maria.open("Checks")
        maria.switch("Show the model's scores to clerks")
        maria.click("Save")
        maria.open("Accounts")
        maria.choose("Members of People", "ana", "carl", "cleo", "otto")
        maria.click("Save members")
        assert office.card(office.otto).lines[0].probability is not None
        maria.fill("Name", "Noor")
        maria.fill("First password", "her first password")
        maria.click("Add account")

        session = {COOKIE: sign_in(office.ws, "noor", "her first password")}
        assert office.card(actor_for(office.ws, session))
        maria.open("Change an account")
        maria.choose("Account", "noor")
        maria.switch("Enabled")
        maria.click("Save account")
        assert actor_for(office.ws, session) is None

        maria.visit("review", office.id)
        maria.click("What clerks see")
        maria.fill("Instructions for clerks", "1 is not always right.")
        maria.click("Save")
        assert office.card(office.otto).instructions == "1 is not always right."


def test_the_history_shows_the_whole_of_long_ids(actor, scored):
    record, first, second = (f"{'0123456789' * 25}-{end}" for end in "axy")
    project = scored(named([record]), named([first, second]), [(record, first, 0.6), (record, second, 0.3)], [record])
    say(actor, project, record, [second])
    with drawn(actor.ws, "team", project) as app:
        app.session_state["team-tab"] = "History"
        app.run()
    assert labelled(app.selectbox, "Case").options[0].startswith(f"{record}: ")
    assert app.table[0].value["Chosen"][0].replace("\\", "").startswith(f"{second}: ")
    assert all(f"{one}: " in words_on(app) for one in (record, first, second))
