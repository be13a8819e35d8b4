"""The shell, the Projects screen and the Link screen."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from erl_core.domain.settings import Settings
from erl_core.domain.settings.blocking import Blocking, Constraint
from erl_core.domain.settings.neural import Neural
from erl_core.domain.tasks import DEDUPE
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import create_project, update_settings
from tests.harness.browser import choose, click, fill, goto, settle, visit
from tests.harness.projects import make_project
from tests.harness.server import Server

MARKUP = "![](/x) <b>x</b> **y** $z$ :red[a] :smile: www.a.invalid a@b.invalid -> `c`"


@pytest.fixture(scope="module")
def site(tmp_path_factory, example):
    with Workspace(tmp_path_factory.mktemp("served") / "workspace") as ws:
        actor, files = local_actor(ws), (example.a, example.b)
        projects = {
            "empty": create_project(actor, "Empty", DEDUPE),
            "doomed": make_project(actor, *files, link=False, name="Doomed"),
            "tuned": make_project(actor, *files, link=False, name="Tuned"),
        }
    with Server(ws.path) as server:
        yield SimpleNamespace(server=server, **{name: project.id for name, project in projects.items()})


def more(page, project_id, action):
    page.locator(f".st-key-more-{project_id}").get_by_role("button").click()
    page.get_by_role("menuitem", name=action).click()
    settle(page)


def test_a_screen_that_lacks_something_leads_to_the_step_that_gives_it(site, page):
    visit(page, site.server, "results", site.empty)
    page.get_by_role("link", name="Upload the file").click()
    expect(page.get_by_test_id("stFileUploader")).to_have_count(1)
    choose(page, "Project", "Tuned")
    goto(page, "Quality")
    expect(page.get_by_role("link", name="Link the files")).to_be_visible()
    page.reload()
    settle(page)
    assert page.url.endswith(f"/quality?project={site.tuned}")
    visit(page, site.server, "link", "gone")
    expect(page.get_by_role("link", name="Choose a project")).to_be_visible()


def test_a_name_stays_text_and_a_project_is_deleted_only_after_asking(site, page):
    folder = site.server.workspace / "projects" / site.doomed
    visit(page, site.server, "projects", site.doomed)
    more(page, site.doomed, "Rename")
    fill(page, "New name", MARKUP)
    click(page, "Save the name")
    title = page.get_by_role("heading", level=3).filter(has_text="red")
    assert title.inner_text().replace("\u2060", "") == MARKUP
    assert title.locator("a, b, code, img, strong").count() == 0

    more(page, site.doomed, "Delete")
    click(page, "Keep it")
    assert folder.is_dir()
    more(page, site.doomed, "Delete")
    click(page, "Delete for good")
    expect(title).to_have_count(0)
    assert not folder.exists()


def test_advanced_settings_are_saved_as_they_change_and_export_as_toml(actor, example, user):
    user.visit("link", make_project(actor, example.a, example.b, link=False).id)
    user.open("Advanced settings")
    user.choose("Method", "all-but-one")
    user.fill("Fields that may differ", 2)
    user.choose("Links to keep", "One to one")
    user.fill("Threshold", 0.8)
    user.open("Candidates")
    for k in (3, 7):
        user.fill("Candidates for each record (k)", k)
    user.choose("Column of A", "town", place=0)
    user.click("Require the same value")
    user.open("Nicknames")
    nicknames = "Given names that stand for one another: one group a line, with commas between the names"
    user.fill(nicknames, "Francisco, Paco\n\nJosé, Pepe,")
    assert user.controls("Go back to the built-in list")

    assert Settings.from_toml(user.download("Download settings").decode()) == Settings(
        method="all-but-one",
        classical={"n": 2},
        resolve="one-to-one",
        threshold=0.8,
        k=7,
        blocking=Blocking(same=(Constraint(a="town", b="town"),)),
        nicknames=(("Francisco", "Paco"), ("José", "Pepe")),
    )


def test_a_model_that_cannot_be_downloaded_is_reported_and_the_run_is_offered_without_it(
    actor, linked, user, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    update_settings(actor, linked.id, blocking=Blocking(by="both"), neural=Neural(bi_encoder="nobody/no-such-model"))
    user.visit("link", linked.id)
    assert "have changed since run 1" in user.words
    user.click("Link the files")
    assert "could not be downloaded" in user.words
    user.click("Link without the model")
    assert "could not be downloaded" not in user.words

    user.visit("link", linked.id)
    assert "Run 2 linked" in user.words
    user.click("Put it in force")
    user.visit("results", linked.id)
    assert "Run 1 on" in user.words
