"""The ways of getting labels from one half of a task's records, each scored on the other half."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.corpus import figures
from benchmarks.learning.clerk import Clerk
from corpora.tasks import Task
from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.evaluation.clusters import true_clusters
from erl_core.evaluation.rates import is_true
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.deciding.resolving import rethreshold
from erl_core.linkage.routing.queueing import review_order
from erl_core.linkage.routing.routes import send_to_clerks
from erl_core.linkage.routing.teaching import across_scores
from erl_core.workflows.linker import Linker
from erl_core.workflows.linking import link_records
from erl_core.workflows.tuning import link_fine_tuned

ARMS = ("chosen", "random", "erring", "fine-tune")
ROUNDS = (10, 25, 45)
"""The answers between refits after the quick check, which make 30, 55 and 100 in all."""
SLIPS = 0.05
Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Linked:
    """A task that is blocked and compared once, and refitted from that."""

    task: Task
    inputs: Inputs
    first: Run

    @classmethod
    def of(cls, task: Task, settings: Settings | None = None) -> Self:
        a, b = load_records(task.a, name="A"), None if task.b is None else load_records(task.b, name="B")
        first = link_records(a, b, settings or Settings())
        return cls(task, make_inputs(a, a if b is None else b, first.settings), first)

    @cached_property
    def clerk(self) -> Clerk:
        return Clerk(self.task, self.first)

    @property
    def linker(self) -> Linker:
        return Linker.of(self.inputs, self.first.settings, {}, None, self.first.compared)

    def refit(self, labels: Labels) -> Run:
        return send_to_clerks(self.linker.link(labels), labels)


class Trial:
    def __init__(self, linked: Linked, seed: int) -> None:
        self.linked, self.rng, task = linked, np.random.default_rng(seed), linked.task
        ids = pd.Index(task.a["id"])[self.rng.permutation(len(task.a))]
        self.train = ids[: len(ids) // 2]
        rest = task.a[~task.a["id"].isin(self.train)]
        if task.b is None:  # A true cluster may hang together by a record of the other half.
            true = true_clusters(task.truth, rest["id"])[: len(rest)]
            pairs = pd.DataFrame({"a_id": true.groupby("cluster_id")["id"].transform("first"), "b_id": true["id"]})
            task = replace(task, matches=pairs[pairs["a_id"] != pairs["b_id"]])
        self.test = task.among(rest, task.b)

    def rows(self, arms: Collection[str]) -> Iterator[Row]:
        yield self._row("none", self.linked.first)
        if "chosen" in arms:
            yield {"arm": "best cut", "f1": self._best_cut()}
            yield from (self._row(f"chosen {size}", run) for size, run in self._chosen(0))
        if "random" in arms:
            yield from (self._row(f"random {n}", self.linked.refit(self._random(n))) for n in (10, 30, 100, 200))
        if "erring" in arms:
            yield self._row("erring 100", dict(self._chosen(SLIPS))[100])
        if "fine-tune" in arms:
            labels = self._random(len(self.train))
            yield self._row("half", self.linked.refit(labels))
            yield self._row("half, fine-tuned", link_fine_tuned(self.linked.linker, labels))

    def _random(self, size: int) -> Labels:
        return self.linked.clerk.answers(self.linked.first, self.train[:size], Labels.of(), 0, self.rng)

    def _chosen(self, slips: float) -> Iterator[tuple[int, Run]]:
        """The quick check, and then the queue of a project that learns as the answers come."""
        run, labels, answered = self.linked.first, Labels.of(), 0
        ids = across_scores(run.candidates[run.candidates["a_id"].isin(self.train)], run.threshold, run.one_file)
        for more in (*ROUNDS, 0):
            labels, answered = self.linked.clerk.answers(run, ids, labels, slips, self.rng), answered + len(ids)
            run = self.linked.refit(labels)
            yield 100 if not more else answered, run
            left = run.cases[run.cases["a_id"].isin(self.train) & ~run.cases["a_id"].isin(labels.a_ids)]
            ids = pd.Index(review_order(left.reset_index(drop=True), run.settings, teaching=True)["a_id"][:more])

    def _row(self, arm: str, run: Run) -> Row:
        cases = run.cases[run.cases["a_id"].isin(self.test.a["id"])]
        found = figures(replace(run, cases=cases), self.test)
        # In one file F1 is of the pairs within the half, and a record's link may rightly lead out of it.
        rates = figures(replace(run, cases=cases), self.linked.task) if run.one_file else found
        return {"arm": arm, "f1": found["f1"], "flr": rates["flr"], "own_flr": rates["own_flr"]}

    def _best_cut(self) -> float:
        first = self.linked.first
        if first.one_file:
            return max(self._row("", rethreshold(first, cut))["f1"] for cut in expit([-6, -4, -2, -1, 0, 1, 2, 4]))
        cases = first.cases[first.cases["a_id"].isin(self.test.a["id"])]
        right = is_true(cases.assign(b_id=cases["best_b_id"]), self.test.truth)
        by_score = pd.Series(np.asarray(right)).groupby(-cases["probability"].to_numpy()).agg(["sum", "size"]).cumsum()
        return float((2 * by_score["sum"] / (by_score["size"] + self.test.matches["a_id"].nunique())).max())
