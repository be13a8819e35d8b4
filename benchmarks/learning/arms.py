"""The ways of getting labels for a task from a simulated clerk, and the F1 that each leads to."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.corpus import of_clusters
from corpora.tasks import Task
from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.evaluation.rates import is_true, link_rates
from erl_core.intake.records import load_records
from erl_core.linkage.deciding.final import final_result
from erl_core.linkage.scoring.auto.supervised.surveys import questions_from
from erl_core.workflows.linking import link_records
from erl_core.workflows.questions import MOST_QUESTIONS
from erl_core.workflows.refitting import refitted

SIZES = (5, 20, 100, 1_000)
ARMS = (*(f"chosen {size}" for size in SIZES), "erring 20", *(f"random {size}" for size in SIZES))
HALVES = ("half", "half fine-tuned")
BATCH, WRONG, FEW = 5, 2, 20
"""Up to `FEW` labels are laid over the result, as a user gets it. More would hide what the model learnt from them."""


class Trial:
    """A task that is blocked and compared once, and refitted from that."""

    def __init__(self, task: Task, seed: int, settings: Settings | None = None) -> None:
        self.task, self.seed = task, seed
        self.files = load_records(task.a, name="A"), None if task.b is None else load_records(task.b, name="B")
        self.first = link_records(*self.files, settings or Settings())
        self.ids = pd.Index(task.a["id"])[np.random.default_rng(seed).permutation(len(task.a))]
        self._true_answers = list[tuple[str, str, bool]]()

    def scores(self, arms: Collection[str]) -> Iterator[tuple[str, float]]:
        yield "none", self._f1(self.first, Labels.of())
        if self.task.b is not None:
            yield "best cut", self._best_cut()
        for arm in arms:
            if arm in HALVES:
                yield arm, self._on_other_half(fine_tune=arm == HALVES[1])
                continue
            way, size = arm.split()[0], int(arm.split()[1])
            labels = self._complete(self.ids[:size]) if way == "random" else self._answers(size, way == "erring")
            yield arm, self._f1(self._refit(labels), labels if size <= FEW else Labels.of())

    def _refit(self, labels: Labels, fine_tune: bool = False) -> Run:
        if not fine_tune:
            return refitted(self.first, labels)
        settings = self.first.settings.but(neural=self.first.settings.neural.but(fine_tune=True))
        return link_records(*self.files, settings, labels, compared=self.first.compared)

    def _answers(self, size: int, erring: bool) -> Labels:
        """Every run of a task has the same sample in its survey, so the first run's serves for all the batches.

        The batches are of 5 up to 20 answers, of 20 up to 100, and then of 200.
        """
        wrong = np.random.default_rng(self.seed).permutation(size)[:WRONG] if erring else ()
        answers, entity = [] if erring else self._true_answers, self.task.entity
        while (given := len(answers)) < size:
            batch = min(BATCH if given < FEW else FEW if given < SIZES[2] else MOST_QUESTIONS, size - given)
            for one in questions_from(self.first.surveys, Labels.of(answers), batch, self.first.one_file, self.seed):
                answers.append((one.a_id, one.b_id, (entity[one.a_id] == entity[one.b_id]) != (len(answers) in wrong)))
            if len(answers) == given:
                break
        return Labels.of(answers[:size])

    def _complete(self, ids: pd.Index) -> Labels:
        """These records with all their partners."""
        pairs = self.task.matches[self.task.matches["a_id"].isin(ids)]
        if self.task.b is None:  # A record's pair with the first of its entity is labelled, and the rest follows.
            pairs = self.task.matches[self.task.matches["a_id"].map(self.task.entity).isin(self.task.entity[ids])]
        return Labels(pairs.assign(match=True, origin="import"), ids)

    def _f1(self, run: Run, labels: Labels) -> float:
        result = final_result(run, labels)
        return of_clusters(result, self.task)["f1"] if run.one_file else link_rates(result, self.task.truth).f1

    def _on_other_half(self, fine_tune: bool) -> float:
        given, held = self.ids[: len(self.ids) // 2], self.ids[len(self.ids) // 2 :]
        run, task = self._refit(self._complete(given), fine_tune), self.task
        rest, cases = task.a[task.a["id"].isin(held)], run.cases[run.cases["a_id"].isin(held)]
        if task.b is None:
            return of_clusters(cases.rename(columns={"a_id": "id"}), Task.of_entities(rest, None, task.entity))["f1"]
        return link_rates(cases, replace(task, a=rest, matches=task.matches[task.matches["a_id"].isin(held)]).truth).f1

    def _best_cut(self) -> float:
        cases = self.first.cases
        right = is_true(cases.assign(b_id=cases["best_b_id"]), self.task.truth)
        by_score = pd.Series(np.asarray(right)).groupby(-cases["probability"].to_numpy()).agg(["sum", "size"]).cumsum()
        return float((2 * by_score["sum"] / (by_score["size"] + self.task.matches["a_id"].nunique())).max())
