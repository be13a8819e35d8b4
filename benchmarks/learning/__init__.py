"""What answers buy. A simulated clerk labels records of one half of A, and every arm is scored on the other half."""

import argparse
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import priors
from benchmarks.corpus import FORMS, figures, tasks
from benchmarks.learning.arms import ARMS, Linked, Trial
from benchmarks.outcome import Outcome
from benchmarks.sets import SEEDS

FEWEST_RECORDS, FEWEST_TO_TUNE, GOOD = 400, 250, 0.9
FEW_LABELS = ("random 10", "random 30", "random 100", "chosen 20", "chosen 30", "chosen 100")


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks learning", description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["*"], help="names or patterns, such as 'wiki-names/*'")
    parser.add_argument("--forms", nargs="+", choices=FORMS[:2], default=FORMS[:2])
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS[:3], help="fine-tune takes hours on a CPU")
    parser.add_argument("--all", action="store_true", help="also the small and the easy tasks, to look for harm")
    options, rows = parser.parse_args(arguments), []
    for name, form, task in tasks(options.sets, options.forms):
        tunes = "fine-tune" in options.arms and name.startswith("wiki-names/") and len(task.a) >= FEWEST_TO_TUNE
        if len(task.a) < FEWEST_RECORDS and not (options.all or tunes):
            continue
        with priors.without(name):
            linked = Linked.of(task)
            hard = len(task.a) >= FEWEST_RECORDS and figures(linked.first, task)["f1"] < GOOD
            arms = [arm for arm in options.arms if (tunes if arm == "fine-tune" else hard or options.all)]
            about = {"task": f"{name}, {form}", "hard": hard, "matches": task.matches["a_id"].nunique() / 2}
            rows += [about | row for seed in options.seeds if arms for row in Trial(linked, seed).rows(arms)]
    if not rows:
        parser.error("no such task has 400 records and scores under 0.9. Add --all to run it anyway.")
    return outcome(pd.DataFrame(rows))


def outcome(rows: pd.DataFrame) -> Outcome:
    means = rows.groupby(["task", "arm"], sort=False).mean()
    f1, about = means["f1"].unstack(sort=False), rows.groupby("task")[["hard", "matches"]].first()
    gain = f1.sub(f1["none"], axis=0)
    hard = gain[about["hard"].reindex(gain.index)]
    result: dict[str, Any] = {"tasks": len(hard), "gains": hard.mean().dropna().round(4).to_dict()}
    if few := [arm for arm in FEW_LABELS if arm in gain]:
        worst, allowed = gain[few].min(axis=1), np.maximum(0.01, 2 / about["matches"].reindex(gain.index))
        result |= {"worst_change": round(worst.min(), 4), "harmed": list(worst.index[worst < -allowed])}
    if "chosen 100" in gain:
        rates = means.xs("chosen 100", level="arm")[["flr", "own_flr"]]
        high, low = rates.max(axis=1), rates.min(axis=1)
        result["own_flr_holds"] = round(((high - low <= 0.02) | (high <= 1.5 * low)).mean(), 4)
    if "half" in f1:
        result["fine_tuning_gain"] = round((f1["half, fine-tuned"] - f1["half"]).mean(), 4)
    return Outcome([f1.round(3).reset_index()], result)
