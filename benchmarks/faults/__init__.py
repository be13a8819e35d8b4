"""Kills the server or its worker at random moments, and checks that no work is lost.

Only a kill that hit its phase's work is counted. One that missed is tried again, and is still checked for harm.
"""

import argparse
import random
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.faults.trials import PHASES, Trials
from benchmarks.outcome import Outcome

HARMS = ["lost_answers", "lost_uploads", "unopenable", "stuck_jobs"]


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser(prog="python -m benchmarks faults", description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--phases", nargs="+", choices=PHASES, default=PHASES)
    parser.add_argument("--size", type=int, default=3000, help="records in each file")
    parser.add_argument("--seed", type=int, default=42)
    parser.add_argument("--no-models", action="store_true", help="train by refitting only, which needs no download")
    options = parser.parse_args(arguments)

    rows, hits = [], 0
    with (
        tempfile.TemporaryDirectory() as folder,
        Trials(Path(folder), options.size, random.Random(options.seed), fine_tune=not options.no_models) as trials,
    ):
        while hits < options.kills and not any(row["unopenable"] for row in rows):
            rows.append(trials.kill_during(options.phases[hits % len(options.phases)]))
            hits += rows[-1]["mid_work"]
    kills = pd.DataFrame(rows).eval("kills = mid_work").eval("missed_kills = ~mid_work")
    totals = ["kills", "mid_work", "missed_kills", "answers", *HARMS]
    table = kills.groupby(["phase", "victim"], as_index=False)[totals].sum()
    return Outcome([table], {name: int(kills[name].sum()) for name in totals})
