"""How quick the app is on a large project. The scale benchmark calls `measure`."""

import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Page

from erl_core.server.screens import SCREENS
from erl_core.workspace.control import open_workspace
from erl_core.workspace.core.services.access import Actor, local_actor
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.versions import save_upload
from erl_core.workspace.projects.services import files
from erl_core.workspace.projects.services.projects import create_project
from erl_core.workspace.results.services.results import find_links
from erl_core.workspace.results.store.results import LinkFilter
from erl_core.workspace.review.services.labels import correct
from erl_core.workspace.runs.services import linking, training
from tests.harness.browser import chromium, link_to, new_page, settle, visit
from tests.harness.server import Server

LABELS, SEARCHES = 100, 5

# In the page's own clock: from the last click or key to when the script had ended and nothing was left to draw.
_WATCH = """() => {
    for (const kind of ['click', 'keydown']) addEventListener(kind, () => window.asked = performance.now(), true);
}"""


@dataclass(frozen=True)
class Timings:
    """All in seconds."""

    first_run: float
    refit: float
    """After 100 new labels."""
    screens: dict[str, float]
    """The first opening of each from the menu, once the server has read ahead, until it is drawn in full."""
    screens_again: dict[str, float]
    """The second opening, when the browser has each screen's scripts."""
    read_ahead: float
    """How long a newly started server goes on loading the project after showing the first screen."""
    search: float
    """The median of five searches, as the service answers them."""
    search_on_screen: float
    """The same searches, from the Enter key until the table is drawn."""


def measure(a: Path, b: Path) -> Timings:
    """Build a project on two files through the services, and then use it in Chromium."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder) / "workspace"
        with open_workspace(workspace) as ws:
            actor = local_actor(ws)
            project_id = create_project(actor, "Large").id
            for side, path in (("a", a), ("b", b)):
                kept = files.Upload(path.name, save_upload(ws, project_id, path.name, path).name)
                files.use_upload(actor, project_id, side, kept)
            first_run = _job(actor, project_id, linking.start_link)
            _label_the_riskiest(actor, project_id)
            refit = _job(actor, project_id, training.start_refit)
        return Timings(first_run, refit, **measure_screens(workspace, project_id))


def measure_screens(workspace: Path, project_id: str) -> dict:
    with open_workspace(workspace) as ws:
        actor = local_actor(ws)
        first, *texts = _searches(actor, project_id)
        find_links(actor, project_id, LinkFilter(first))  # The server loads the text ahead of the first search.
        search = [_seconds(partial(find_links, actor, project_id, LinkFilter(text))) for text in texts]
    with Server(workspace) as server, chromium() as browser:
        page = new_page(browser)
        visit(page, server, "projects", project_id)
        page.evaluate(_WATCH)
        read_ahead = _seconds(partial(_wait_until_idle, server))
        titles = [screen.title for screen in SCREENS.values() if not screen.task]
        screens, again = ({title: _open(page, title) for title in [*titles[1:], titles[0]]} for _ in range(2))
        _open(page, "Results")
        on_screen = [_search(page, text) for text in texts]
    searches = {"search": statistics.median(search), "search_on_screen": statistics.median(on_screen)}
    return {"screens": screens, "screens_again": again, "read_ahead": read_ahead, **searches}


def _job(actor: Actor, project_id: str, start: Callable[[Actor, str], object]) -> float:
    return _seconds(lambda: (start(actor, project_id), wait_for_job(actor, project_id)))


def _label_the_riskiest(actor: Actor, project_id: str) -> None:
    """The labels are there to be timed, so they simply agree with the run."""
    cases = pd.read_parquet(run_in_force(actor.ws, project_id).cases).query("best_b_id != ''").nlargest(LABELS, "risk")
    pairs = {"a_id": cases["a_id"], "b_id": cases["best_b_id"], "match": cases["b_id"] != ""}
    correct(actor, project_id, pd.DataFrame(pairs))


def _searches(actor: Actor, project_id: str) -> list[str]:
    """One or two words from each of the first linked records."""
    rows = find_links(actor, project_id, LinkFilter()).table["cells"]
    lines = [" ".join("".join(text for text, _ in cell.record_pieces) for cell in cells) for cells in rows]
    words = [[word for word in line.split() if word.isalnum()] for line in lines]
    return list(dict.fromkeys(" ".join(some[: 1 + n % 2]) for n, some in enumerate(words)))[: SEARCHES + 1]


def _wait_until_idle(server: Server) -> None:
    process = psutil.Process(server.process.pid)
    while process.cpu_percent(0.3) > 5:
        pass


def _open(page: Page, title: str) -> float:
    link_to(page, title).click()
    return _until_drawn(page)


def _search(page: Page, text: str) -> float:
    page.get_by_role("textbox", name="Search", exact=True).fill(text)
    page.keyboard.press("Enter")
    return _until_drawn(page)


def _until_drawn(page: Page) -> float:
    settle(page)
    return page.evaluate("window.idleSince - window.asked") / 1000


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
