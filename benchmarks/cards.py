"""Whether the review card hides a word that tells the two best candidates apart, in a window of 1280 × 650.

python -m benchmarks.cards FOLDER...    # each with a.csv and b.csv; a made file of 20 columns is always added
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page

from erl_core.domain.settings.neural import Route, Routing
from erl_core.workspace.core.services.access import Actor, local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.queueing import change_policy
from tests.harness.browser import chromium, new_page, visit
from tests.harness.cards import hidden_words, wide_files
from tests.harness.projects import make_project
from tests.harness.review import case_on, skip_at_once
from tests.harness.server import Server

CASES = 200


def projects(actor: Actor, files: dict[str, list[pd.DataFrame]]) -> dict[str, str]:
    """Each has its hardest cases in the queue, and every column on the card."""
    made, routing = {}, Routing(clerks=Route(by="budget", value=CASES))
    for name, (a, b) in (files | {"20 columns": wide_files(2 * CASES)[:2]}).items():
        made[name] = make_project(actor, a, b, name=name, routing=routing).id
        change_policy(actor, made[name], a_columns=tuple(a.columns[1:]), b_columns=tuple(b.columns[1:]))
    return made


def measure(page: Page) -> dict[str, int]:
    """Of the cases in the open queue: how many were seen, hid such a word, and needed scrolling for anything else."""
    seen, hiding, scrolling = set(), 0, 0
    case_on(page)
    for _ in range(CASES):
        seen.add(page.locator("#desk").evaluate("desk => desk.getRootNode().desk.card.row"))
        hiding += bool(hidden_words(page))
        scrolling += page.locator("#beyond").is_visible()
        skip_at_once(page)
    return {"cases": len(seen), "hiding": hiding, "scrolling": scrolling}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cards", description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    files = {
        folder.name: [pd.read_csv(folder / f"{side}.csv", dtype=str, keep_default_na=False) for side in "ab"]
        for folder in parser.parse_args().folders
    }
    with tempfile.TemporaryDirectory() as folder:
        with Workspace(Path(folder, "workspace")) as ws:
            made = projects(local_actor(ws), files)
        with Server(ws.path) as server, chromium() as browser:
            page = new_page(browser)
            for name, project_id in made.items():
                visit(page, server, "review", project_id)
                print(name, measure(page))


if __name__ == "__main__":
    main()
