"""`erlink link --fine-tune` beside plain `erlink link`, with half the labels, scored on the other half.

Each set and seed is stored when it ends, so a run that is stopped goes on from there. What other code measured is
not used.
"""

import argparse
import hashlib
import json
import time
from pathlib import Path
from typing import Any

import pandas as pd

import erl_core
from benchmarks import priors, sets
from benchmarks.outcome import OUT, Outcome
from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Neural
from erl_core.evaluation.rates import link_rates
from erl_core.workflows.file_linking import link_files

SETS = ("amazon-google", "abt-buy", "dblp-scholar")
FOLDER = OUT / "fine-tune"


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks fine-tune", description=__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", nargs="+", type=int, default=sets.SEEDS)
    options = parser.parse_args(arguments)
    (folder := FOLDER / _code()).mkdir(parents=True, exist_ok=True)
    files = {(name, seed): folder / f"{name}-{seed}.json" for name in options.sets for seed in options.seeds}
    for (name, seed), file in files.items():
        if not file.exists():
            draft = file.with_suffix(".draft")
            with priors.without(name):
                draft.write_text(json.dumps(measure(name, seed)))
            draft.replace(file)
    rows = pd.DataFrame(json.loads(file.read_text()) for file in files.values())
    means = dict.fromkeys(("f1_plain", "f1_fine_tuned", "gain"), "mean")
    summary = rows.groupby("set", sort=False).agg(means | {"adopted": "sum", "pair_share": "max", "seconds": "max"})
    return Outcome([rows, summary.reset_index()], json.loads(summary.to_json(orient="index")))


def _code() -> str:
    """A hash of the package, with the weights that it ships, and of this benchmark."""
    package = (path for path in Path(erl_core.__file__).parent.rglob("*") if "__pycache__" not in path.parts)
    files = [*sorted(filter(Path.is_file, package)), Path(__file__), Path(sets.__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def measure(name: str, seed: int) -> dict[str, Any]:
    """`pair_share` counts every pair that the cross-encoder scored, those for the blend and the gate too."""
    data = sets.load(name)
    training, test = data.halves(seed)
    labels = pd.DataFrame({"a_id": training}).merge(data.truth.matches, how="left").fillna("")
    plain = link_files(data.a, data.b, Settings(seed=seed), labels)
    start, cpu = time.perf_counter(), time.process_time()
    tuned = link_files(data.a, data.b, Settings(seed=seed, neural=Neural(fine_tune=True)), labels)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    before, after = (link_rates(linked.table, data.truth.only(test)).f1 for linked in (plain, tuned))
    figures = tuned.run.figures
    contest = figures["training"][-1]
    read = contest["pairs_read"] + figures.get("cross_encoder", {}).get("pairs", 0)
    return {
        "set": name,
        "seed": seed,
        "f1_plain": before,
        "f1_fine_tuned": after,
        "gain": after - before,
        "wins": contest["verdict"]["wins"],
        "adopted": contest["verdict"]["outcome"] == "adopted",
        "pair_share": read / len(tuned.run.candidates),
        "seconds": seconds,
        "cpu_seconds": cpu,
    }
