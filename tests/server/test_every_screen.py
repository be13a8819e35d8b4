"""Every screen and tab, in a small window and both themes."""

from types import SimpleNamespace

import psutil
import pytest

from erl_core.domain.settings.neural import Route, Routing
from erl_core.intake.example import duplicates
from erl_core.server.screens import SCREENS
from erl_core.workspace.accounts.services.accounts import add_account
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.quality.services.truth import load_truth
from erl_core.workspace.review.services import review
from tests.harness.accessibility import faults
from tests.harness.browser import THEMES, goto, settle, use_theme, visit
from tests.harness.cards import wide_files
from tests.harness.projects import make_project
from tests.harness.review import PASSWORD, page_of, signed_in
from tests.harness.server import Server
from tests.harness.sources import make_registry

BY_TASK = ("data", "results", "entities", "review")
"""The screens whose markup depends on the task. The others differ in their words."""
SLOW = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The project of two files has long ids, 20 columns and a truth. It and the one of one file have an answer."""
    with Workspace(tmp_path_factory.mktemp("screens") / "workspace") as ws:
        add_account(local_actor(ws), "maria", "manager", PASSWORD)
        maria, routing = signed_in(ws, "maria"), Routing(clerks=Route(by="budget", value=10))
        a, b, truth = wide_files(80)
        projects = {
            1: make_project(maria, duplicates(80).a, routing=routing),
            2: make_project(maria, a, b, routing=routing),
        }
        projects[3] = make_registry(maria)
        load_truth(maria, projects[2].id, truth)
        for project in (projects[1], projects[2]):
            card = review.next_card(maria, project.id)
            review.answer(maria, project.id, card.lease.id, card.shown[:1], note="A note")
    with Server(ws.path) as server:
        yield SimpleNamespace(server=server, maria=maria, projects=projects)


def in_both_themes(page, themes):
    """Only colours differ between the themes, so the other rules are checked once. The next view starts in the last."""
    found = faults(page)
    themes.reverse()
    use_theme(page, themes[0])
    return found + faults(page, colours_only=True)


@pytest.mark.parametrize(
    ("files", "names"),
    [
        pytest.param(2, SCREENS, id="two files"),
        pytest.param(3, BY_TASK, id="many sources"),
        pytest.param(1, SCREENS, id="one file", marks=SLOW),
        pytest.param(3, [name for name in SCREENS if name not in BY_TASK], id="many sources, the rest", marks=SLOW),
    ],
)
def test_no_screen_has_a_serious_fault_scrolls_sideways_or_calls_another_host(site, browser, files, names):
    page, addresses, errors, found = page_of(browser, site.server, site.maria), [], [], {}
    page.context.on("request", lambda request: addresses.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    themes = list(THEMES)
    visit(page, site.server, "projects", site.projects[files].id)
    for screen in map(SCREENS.get, names):
        if screen.task and files < 3:
            continue
        goto(page, screen.title)
        found[screen.title] = in_both_themes(page, themes)
        for tab in page.get_by_role("tab", selected=False).filter(visible=True).all_inner_texts():
            page.get_by_role("tab", name=tab, exact=True).click()
            settle(page)
            found[screen.title, tab] = in_both_themes(page, themes)
    page.context.close()
    assert {("Results", "How sure"), ("Team", "Accounts")} & found.keys()
    assert not any(found.values()), "\n".join(f"{view}: {fault}" for view, some in found.items() for fault in some)
    assert errors == []
    assert [one for one in addresses if not one.startswith((f"{site.server.url}/", "data:", "blob:"))] == []
    assert not [one for one in psutil.Process(site.server.process.pid).memory_maps() if "libtorch" in one.path]
