"""A whole experiment. Run again on the same folder, it goes on where it stopped."""

from itertools import accumulate

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.experiments import Plan
from erl_core.domain.stages import Progress, silent
from erl_core.workflows.experiments.expected_time import Sizes, trial_seconds
from erl_core.workflows.experiments.tables import summarise
from erl_core.workflows.experiments.trials import Bench


def work_left(bench: Bench, plan: Plan) -> list[float]:
    """The expected seconds of each of the plan's trials, which are 0 for one that has been run."""
    a, b = bench.inputs.a, bench.inputs.b
    sizes = Sizes.of((a.values, b.values), (len(a), len(b)), bench.settings.fields, len(bench.sample))
    trials = plan.trials()
    return [
        seconds * (bench.saved(trial) is None)
        for trial, seconds in zip(trials, trial_seconds(trials, sizes), strict=True)
    ]


def run_experiment(bench: Bench, plan: Plan, progress: Progress = silent) -> dict[str, pd.DataFrame]:
    trials, seconds = plan.trials(), work_left(bench, plan)
    total, results = sum(seconds) or 1, {}
    for number, (trial, cost, end) in enumerate(zip(trials, seconds, accumulate(seconds), strict=True), 1):
        what = "floor MMR" if trial.kind == "floor" else f"{trial.name}, k = {trial.k}, seed {trial.seed}"
        report = _Part(progress, f"Trial {number} of {len(trials)}: {what}", (end - cost) / total, cost / total)
        if cost:
            report("", 0)
        results[trial] = bench.run(trial, report)
    bench.forget_tuned_models()
    tables = summarise(results, bench.settings)
    if "methods" not in tables:
        raise InputError(f"No method could be run. {tables['trials']['problem'].dropna().iloc[0]}")
    return tables


class _Part:
    """One trial's progress, under the trial's name and never going back."""

    def __init__(self, progress: Progress, name: str, start: float, share: float) -> None:
        self._progress, self._name, self._start, self._share, self._done = progress, name, start, share, 0.0

    def __call__(self, stage: str, done: float, **figures: float) -> None:
        self._done = max(self._done, done)
        self._progress(self._name, min(1, self._start + self._share * self._done))
