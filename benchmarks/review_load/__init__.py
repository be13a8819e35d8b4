"""Simulated clerks, one of them in Chromium, answer on a real server while it links their project again and again."""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.outcome import Outcome
from benchmarks.review_load.clerks import Shift, in_browser, over_http, sign_in_over_http
from benchmarks.review_load.ledger import harms
from erl_core.domain.errors import ErlinkError
from erl_core.domain.settings.neural import Route, Routing
from erl_core.intake.example import people
from erl_core.workspace.accounts.services import accounts
from erl_core.workspace.control import ask_server
from erl_core.workspace.core.services import jobs
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.versions import Side
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services import files, projects
from erl_core.workspace.review.services import labels, team
from erl_core.workspace.review.services.queueing import change_policy
from erl_core.workspace.review.store.rows import Policy
from erl_core.workspace.runs.services import linking
from erl_core.workspace.runs.services.runs import list_runs
from tests.harness.browser import chromium, new_page
from tests.harness.review import PASSWORD, case_on, sign_in
from tests.harness.server import Server

SERVED = (sys.executable, "-m", "benchmarks.review_load.served", "serve")
QUEUED, KNOWN = 5000, 200
BROWSER_ANSWERS = 500


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser(prog="python -m benchmarks review-load", description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="records in each file")
    parser.add_argument("--clerks", type=int, default=20)
    parser.add_argument("--seconds", type=float, help="how long the clerks work: 180, or for 500 browser answers")
    parser.add_argument("--pace", type=float, default=2, help="seconds between one clerk's answers")
    parser.add_argument("--learning", action="store_true", help="refit in the background, in place of the linking")
    options = parser.parse_args(arguments)
    options.seconds = options.seconds or (BROWSER_ANSWERS * options.pace if options.learning else 180)
    names, example = [f"clerk{number}" for number in range(options.clerks)], people(options.size)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "workspace"
        queued = max(QUEUED, int(1.2 * options.clerks * options.seconds / options.pace))
        tables: dict[Side, pd.DataFrame] = {"a": example.a, "b": example.b}
        project_id = _prepare(path, tables, example.truth.head(KNOWN), names, queued, options.learning)
        with Server(path, SERVED, cwd=Path(__file__).parents[2]) as server:
            sent, linking_share = _work(server, project_id, names, options.seconds, options.pace, options.learning)
            server.kill()  # Only what had reached the disk counts as kept.
        with Workspace(path) as ws:
            stored = pd.DataFrame(team.export_judgements(local_actor(ws), project_id).content)
            runs = len(list_runs(local_actor(ws), project_id)) - 1

    sent["chosen"] = ["" if pd.isna(row) else example.b["id"][int(row)] for row in sent["row"]]
    waits = sent.groupby("client")["ms"].describe(percentiles=[0.5, 0.95]).round(1)
    figures = {
        "key_to_next_p95_ms": waits.loc["browser", "95%"],
        "key_to_next_median_ms": waits.loc["browser", "50%"],
        "key_to_next_max_ms": waits.loc["browser", "max"],
        "answers": len(sent),
        **harms(sent, stored, Policy().second_share),
        "runs": runs,
        "linking_share": round(linking_share, 3),
        **vars(options),
    }
    columns = {"count": "answers", "50%": "median_ms", "95%": "p95_ms", "max": "max_ms"}
    return Outcome([waits[list(columns)].rename(columns=columns).reset_index(), pd.DataFrame([figures])], figures)


def _prepare(
    path: Path, tables: dict[Side, pd.DataFrame], known: pd.DataFrame, names: list[str], queued: int, learning: bool
) -> str:
    """A linked project under the default checks, so second reviews and known cases are part of the load."""
    with Workspace(path) as ws:
        owner = local_actor(ws)
        project_id = projects.create_project(owner, "People").id
        for side, table in tables.items():
            upload = files.keep_upload(owner, project_id, f"{side}.csv", table.to_csv(index=False).encode())
            files.use_upload(owner, project_id, side, upload)
        projects.update_settings(owner, project_id, routing=Routing(clerks=Route(by="budget", value=queued)))
        change_policy(owner, project_id, learn=learning)
        labels.import_labels(owner, project_id, "known.csv", known.to_csv(index=False).encode())
        linking.start_link(owner, project_id)
        jobs.wait_for_job(owner, project_id)
        accounts.add_account(owner, "manager", "manager", PASSWORD)
        accounts.set_membership(owner, project_id, [accounts.add_account(owner, n, "clerk", PASSWORD) for n in names])
    return project_id


def _work(
    server: Server, project_id: str, names: list[str], seconds: float, pace: float, learning: bool
) -> tuple[pd.DataFrame, float]:
    """Every confirmed answer, and the share of the time that a job which the benchmark started ran."""
    cookies = [sign_in_over_http(server, name) for name in names[1:]]
    with chromium() as browser, ThreadPoolExecutor(len(names)) as pool:
        page = new_page(browser)
        page.goto(f"{server.url}/review?project={project_id}")
        sign_in(page, names[0])
        case_on(page)
        shift = Shift(time.monotonic(), seconds, pace)
        linker = None if learning else pool.submit(_keep_linking, server, project_id, shift)
        others = [pool.submit(over_http, server, project_id, cookie, shift, n) for n, cookie in enumerate(cookies)]
        answers = in_browser(page, shift) + [answer for other in others for answer in other.result()]
        time.sleep(max(shift.start + seconds - time.monotonic(), 0))
        ask_server(server.workspace, "cancel", {"project_id": project_id})
        return pd.DataFrame(answers), linker.result() if linker else 0.0


def _keep_linking(server: Server, project_id: str, shift: Shift) -> float:
    busy, end = 0.0, shift.start + shift.seconds
    while time.monotonic() < end:
        ask_server(server.workspace, "link", {"project_id": project_id, "afresh": True})
        started = time.monotonic()
        try:
            ask_server(server.workspace, "wait", {"project_id": project_id})
        except ErlinkError:
            if time.monotonic() < end:
                raise
        busy += max(min(time.monotonic(), end) - started, 0)
    return busy / shift.seconds
