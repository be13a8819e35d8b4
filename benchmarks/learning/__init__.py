"""What answers buy: F1 after questions are answered five at a time, and after random records are labelled."""

import argparse
import sys
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import priors
from benchmarks.corpus import FORMS, group_of, tasks
from benchmarks.learning.arms import ARMS, HALVES, Trial
from benchmarks.learning.groups import spellings_and_homes
from benchmarks.learning.timing import timings
from benchmarks.outcome import Outcome

HARD = 0.9


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks learning", description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["*"], help="names or patterns, such as 'wiki-names/*'")
    parser.add_argument("--forms", nargs="+", choices=FORMS[:2], default=FORMS[:1])
    parser.add_argument("--seed", type=int, default=42)
    parser.add_argument(
        "--arms", nargs="+", choices=ARMS + HALVES, default=ARMS, help="fine-tuning takes minutes a set"
    )
    about_timing = "instead, time questions and answers on so many made-up people"
    parser.add_argument("--timing", nargs="?", type=int, const=100_000, metavar="RECORDS", help=about_timing)
    parser.add_argument("--groups", action="store_true", help="instead, measure standard spellings and households")
    options, rows = parser.parse_args(arguments), []
    if options.timing:
        return timings(options.timing)
    if options.groups:
        return spellings_and_homes()
    for name, form, task in tasks(options.sets, options.forms):
        if not task.sources:
            with priors.without(name):
                scores = dict(Trial(task, options.seed).scores(options.arms))
            about = {"set": name, "form": form, "group": group_of(name, task), "matches": len(task.matches)}
            rows.append(about | scores)
            print(name, form, {arm: round(f1, 3) for arm, f1 in scores.items()}, file=sys.stderr, flush=True)
    if not rows:
        parser.error("no set of one or two files has such a name.")
    return outcome(pd.DataFrame(rows))


def outcome(rows: pd.DataFrame) -> Outcome:
    """A set is harmed if true labels cost it more than 0.01, and more than two of its matches."""
    hard = rows["group"].str.startswith("two") & (rows["none"] < HARD)
    rows = rows.assign(group=rows["group"].mask(hard, f"two, under {HARD}")).sort_values(["group", "none"])
    means = rows.drop(columns=["set", "form", "matches"]).groupby("group").mean().round(3)
    change = rows[[arm for arm in ARMS if arm in rows and "erring" not in arm]].sub(rows["none"], axis=0)
    harmed = change[change.lt(-np.maximum(0.01, 2 / rows["matches"]), axis=0)].stack().dropna().round(3)
    result: dict[str, Any] = {f"{arm}: {group}": f1 for (group, arm), f1 in means.stack().dropna().items()}
    result["harmed"] = [f"{rows['set'][row]}, {rows['form'][row]}, {arm}: {by}" for (row, arm), by in harmed.items()]
    return Outcome([rows.round(3), means.reset_index()], result)
