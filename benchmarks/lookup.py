"""Looks single records up among generated people, in Python and over HTTP, and holds the answers against a run's."""

import argparse
import itertools
import json
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

import erl_core
from benchmarks import priors, sets
from benchmarks.outcome import Outcome
from benchmarks.review_load.clerks import Shift, over_http, sign_in_over_http
from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Route, Routing
from erl_core.workflows.file_unifying import unify_files
from erl_core.workflows.lookup.sources import IndexedSources, SourcesFinder
from erl_core.workspace.accounts.services import accounts
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.screens.routes import LOOKUP
from erl_core.workspace.lookup.services.tokens import MOST_PER_MINUTE, make_token
from tests.harness.projects import make_project
from tests.harness.review import PASSWORD
from tests.harness.server import Server

CALLERS, CLERKS, PACE = 8, 4, 1.0
COMPARED, TIMED, SMALL, LINKED, SOURCES = 5_000, 100, 2_000, 50_000, 4
Figures = dict[str, Any]


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser(prog="python -m benchmarks lookup", description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="people in each file")
    parser.add_argument("--seconds", type=float, default=20, help="how long each of the three loads lasts")
    parser.add_argument("--rows", type=int, default=100, help="rows that are also given singly to link(model=...)")
    parser.add_argument("--speed", action="store_true", help=f"only time lookups, and link only {LINKED:,} of file A")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        folder, people = Path(scratch), sets.load(sets.people(options.size))
        people = replace(people, a=people.a[:LINKED]) if options.speed else people
        with Workspace(folder / "workspace") as ws:
            owner, routing = local_actor(ws), Routing(clerks=Route(by="budget", value=2000))
            project = make_project(owner, people.a, people.b, routing=routing)
            stored = run_in_force(ws, project.id)
            token = make_token(owner, project.id, "Load", list(people.b), per_minute=MOST_PER_MINUTE)
            accounts.add_account(owner, "manager", "manager", PASSWORD)
            clerks = [accounts.add_account(owner, f"clerk{n}", "clerk", PASSWORD) for n in range(CLERKS)]
            accounts.set_membership(owner, project.id, clerks)
        speed, index = _in_python(people, stored.model_folder, folder / "index")
        agreement = {} if options.speed else {"people": _agreement(people, pd.read_parquet(stored.cases), index)}
        with Server(folder / "workspace") as server:
            records = people.a[-COMPARED:].to_dict("records")
            speed |= Load(server, project.id, token, records).figures([] if options.speed else clerks, options.seconds)
        speed |= _other_kinds(folder)
        for name, small in () if options.speed else (("few people", sets.people(SMALL)), ("abt-buy", "abt-buy")):
            with priors.without(name):
                agreement[name] = _row_by_row(sets.load(small), folder / name, options.rows)
    tables = [pd.Series(speed).rename_axis("measure").reset_index(name="value")]
    if agreement:
        tables.append(pd.DataFrame(agreement).T.rename_axis("set").reset_index())
    return Outcome(tables, speed | agreement | vars(options))


def _in_python(people: sets.BenchmarkSet, model: Path, folder: Path) -> tuple[Figures, erl_core.Index]:
    """In processor time, which is what one lookup takes on an idle machine."""
    clock, records = time.process_time, people.a[:1000].to_dict("records")
    started = clock()
    erl_core.Index(people.b, model=model).save(folder)
    built = clock()
    (index := erl_core.Index.load(folder)).lookup(records[0])
    opened, median, timed = clock(), _median_ms(index.lookup, records[1:]), clock()
    index.lookup(records)
    return {
        "build_s": built - started,
        "open_s": opened - built,
        "index_mb": sum(file.stat().st_size for file in folder.iterdir()) / 1e6,
        "python_median_ms": median,
        "python_in_batch_ms": 1000 * (clock() - timed) / len(records),
    }, index


def _median_ms(look_up: Callable[[Any], object], records: list[Any]) -> float:
    marks = [time.process_time()]
    for record in records[:TIMED]:
        look_up(record)
        marks.append(time.process_time())
    return 1000 * float(np.median(np.diff(marks)))


def _other_kinds(folder: Path) -> Figures:
    """Names of firms, products with long descriptions, and people in several sources."""
    figures = {}
    for name, where in (("firms", sets.firms(SMALL, 10 * SMALL)), ("products", "abt-buy")):
        files = sets.load(where)
        erl_core.link(files.a, files.b).save_model(folder / name)
        index = erl_core.Index(files.b, model=folder / name)
        figures[f"{name}_median_ms"] = _median_ms(index.lookup, files.a[:TIMED].to_dict("records"))
    people = sets.load(sets.people(2 * SMALL))
    tables = {f"source {n}": (people.a, people.b)[n % 2].sample(frac=0.6, random_state=n) for n in range(SOURCES)}
    linked = unify_files(tables, Settings())
    model, entities = linked.run.model, pa.array(linked.run.cases["cluster_id"].tolist())
    finder = SourcesFinder(IndexedSources.of(linked.a, model), model, entities)
    records = people.a[:TIMED].drop(columns="id").to_dict("records")
    return figures | {f"{SOURCES}_sources_median_ms": _median_ms(lambda record: finder.find([record], 5), records)}


def _agreement(files: sets.BenchmarkSet, links: pd.DataFrame, index: erl_core.Index) -> Figures:
    """A lookup links to its best candidate from a probability of 0.5, as the run does."""
    links = links[:COMPARED]
    best = index.lookup(files.a[:COMPARED], n=1).set_index("query").reindex(links.index)
    linked, same = links["b_id"] != "", best["b_id"] == links["b_id"]
    correct, matched = _are_true(files, links["a_id"], links["b_id"]), best["verdict"] == "match"
    return {
        "same_partner": same[linked].mean(),
        "correct_kept": (same & (best["probability"] >= 0.5))[correct].mean(),
        "review": (best["verdict"] == "review").mean(),
        "false_matches": 1 - _are_true(files, links["a_id"], best["b_id"])[matched].mean(),
    }


def _row_by_row(files: sets.BenchmarkSet, model: Path, rows: int) -> Figures:
    result = erl_core.link(files.a, files.b)
    result.save_model(model)
    links = result.table
    some = links[_are_true(files, links["a_id"], links["b_id"])].sample(frac=1, random_state=0)[:rows]
    alone = [erl_core.link(files.a.loc[[row]], files.b, model=model).table["b_id"][0] for row in some.index]
    figures = _agreement(files, links, erl_core.Index(files.b, model=model))
    return figures | ({"kept_by_link": (some["b_id"] == alone).mean()} if rows else {})


def _are_true(files: sets.BenchmarkSet, a_ids: pd.Series, b_ids: pd.Series) -> np.ndarray:
    return pd.MultiIndex.from_arrays([a_ids, b_ids]).isin(pd.MultiIndex.from_frame(files.truth.matches))


class Load:
    """Callers that each send their next record as soon as the last is answered."""

    def __init__(self, server: Server, project_id: str, token: str, records: list[dict[str, str]]) -> None:
        self.server, self.project_id, self.records = server, project_id, itertools.cycle(records)
        self.headers = {"Authorization": f"Bearer {token}"}

    def figures(self, clerks: list[str], seconds: float) -> Figures:
        self.ask()  # The index is built.
        self.server.stop()
        started = time.monotonic()
        self.server.start()
        serving = time.monotonic() - started
        self.ask()
        figures = {"server_up_s": serving, "first_answer_s": time.monotonic() - started}
        cookies = [sign_in_over_http(self.server, name) for name in clerks]
        waits = self.together(CALLERS, [], seconds)[0]
        figures |= {"http_median_ms": np.median(waits), "http_p95_ms": np.percentile(waits, 95)}
        figures["http_per_second"] = len(waits) / seconds
        for name, callers in (("clerk_alone", 0), ("clerk_beside_callers", CALLERS)) if clerks else ():
            waits = self.together(callers, cookies, seconds)[1]
            figures |= {f"{name}_median_ms": np.median(waits), f"{name}_p95_ms": np.percentile(waits, 95)}
        return figures

    def ask(self) -> float:
        path, body = LOOKUP.format(project_id=self.project_id), json.dumps({"record": next(self.records)})
        started = time.monotonic()
        while (reply := self.server.request(path, "POST", body, self.headers))[0] == 503:
            pass
        if reply[0] != 200:
            raise RuntimeError(f"The server refused a lookup: {reply[2].decode()}")
        return 1000 * (time.monotonic() - started)

    def together(self, callers: int, cookies: list[str], seconds: float) -> tuple[list[float], list[float]]:
        """The waits of the callers, and of the clerks."""
        shift = Shift(time.monotonic(), seconds, PACE)

        def call() -> list[float]:
            return [self.ask() for _ in iter(lambda: time.monotonic() < shift.start + seconds, False)]

        with ThreadPoolExecutor(CALLERS + CLERKS) as pool:
            calls = [pool.submit(call) for _ in range(callers)]
            work = [
                pool.submit(over_http, self.server, self.project_id, one, shift, n) for n, one in enumerate(cookies)
            ]
        return [ms for one in calls for ms in one.result()], [answer.ms for one in work for answer in one.result()]
