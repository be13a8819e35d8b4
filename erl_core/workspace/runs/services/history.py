"""A project's runs, one after another. Each holds its model, so going back to one restores its links exactly."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from erl_core.domain.settings.fields import Side
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.runs import StoredRun, all_runs, get_run
from erl_core.workspace.core.store.sources import record_lines
from erl_core.workspace.runs.store.training import changed_cases, expected_errors

EXAMPLES = 100
KINDS = ("new", "changed", "withdrawn")


@dataclass(frozen=True)
class Step:
    run: StoredRun
    before: StoredRun | None
    """The run that was in force when this one was made."""
    trainings: list[dict[str, Any]]
    """For each transformer that was tuned for it: role, base_model, labels, pairs, the recipe, losses and verdict."""


@dataclass(frozen=True)
class Changes:
    """The model's own decisions, before labels overrule them, against those of the run before."""

    counts: dict[str, int]
    examples: pd.DataFrame
    """change, record, before and after, each record as a line of text."""
    expected_errors: tuple[float, float]


@allow(Role.ANALYST)
def run_history(actor: Actor, project_id: str) -> list[Step]:
    """Newest first."""
    runs = all_runs(actor.ws, project_id)
    by_id, steps = {run.id: run for run in runs}, []
    for run, previous in zip(runs, [*runs[1:], None], strict=False):
        # A moved threshold keeps the figures of the run that it was cut from, whose story they tell.
        figures = {} if run.reason == "threshold" else run.figures
        steps.append(Step(run, by_id.get(figures.get("follows", "")) or previous, figures.get("training", [])))
    return steps


@allow(Role.ANALYST)
def run_changes(actor: Actor, project_id: str, before_id: str, after_id: str) -> Changes:
    ws = actor.ws
    before, after = (get_run(ws, project_id, run_id) for run_id in (before_id, after_id))
    table = changed_cases(ws, before, after, EXAMPLES)

    def lines(run: StoredRun, side: Side, ids: pd.Series) -> pd.Series:
        return ids.map(record_lines(ws, run, side, ids)).astype("str").fillna("")

    examples = table[["change"]].assign(
        record=lines(after, "a", table["a_id"]),
        before=lines(before, "b", table["previous_b_id"]),
        after=lines(after, "b", table["b_id"]),
    )
    counts = {kind: int(table[kind].iloc[0]) if len(table) else 0 for kind in KINDS}
    return Changes(counts, examples, (expected_errors(ws, before), expected_errors(ws, after)))
