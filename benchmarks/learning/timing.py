"""How long a user waits for the next question and for an answer's effect, in the library and in the app's services."""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

import erl_core
from benchmarks.outcome import Outcome
from benchmarks.sets import BenchmarkSet, load, people
from erl_core.workspace.control import open_workspace
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.projects.services.projects import list_projects
from erl_core.workspace.results.services.results import overview
from erl_core.workspace.runs.services.questions import answer_question, next_question

ANSWERS = 3


def timings(records: int) -> Outcome:
    """Median seconds on so many made-up people: in one file, and on each side of two."""
    rows = []
    for shape, size in (("one file", records // 2), ("two files", records)):
        data = load(people(size))
        files = [pd.concat([data.a, data.b])] if shape == "one file" else [data.a, data.b]
        waits = _waits(erl_core.link(*files) if files[1:] else erl_core.dedupe(*files), data)
        rows.append({"files": shape} | {what: round(statistics.median(spent), 2) for what, spent in waits.items()})
    return Outcome([pd.DataFrame(rows)], {"timing": rows})


def _waits(result: erl_core.Result, data: BenchmarkSet) -> dict[str, list[float]]:
    """In the app the forecast and the next question are drawn together, and the counts once the refit is in force."""
    matches, waits = {*map(frozenset, data.truth.matches.to_numpy())}, defaultdict[str, list[float]](list)

    @contextmanager
    def timed(what: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        waits[what].append(time.perf_counter() - start)

    with tempfile.TemporaryDirectory() as folder:
        result.to_project("Timed", workspace := Path(folder, "workspace"))
        for _ in range(ANSWERS):
            with timed("library: question"):
                [pair] = result.questions(1)[["a_id", "b_id"]].to_numpy().tolist()
            with timed("library: refit"):
                result = result.refit([(*pair, int(frozenset(pair) in matches))])
        with open_workspace(workspace) as ws:
            [project] = list_projects(actor := local_actor(ws))
            card = next_question(actor, project.id)
            for _ in range(ANSWERS):
                assert card is not None
                pair = card.question.a_id, card.question.b_id
                with timed("app: counts"):
                    with timed("app: forecast and question"):
                        answer_question(actor, project.id, *pair, frozenset(pair) in matches)
                        card = next_question(actor, project.id)
                    wait_for_job(actor, project.id)
                    overview(actor, project.id)
    return waits
