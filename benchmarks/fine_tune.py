"""`erlink link --fine-tune` beside plain `erlink link`, with half the records labelled, scored on the other half.

In one file a labelled record names all its duplicates, so the halves share no entity. Each set and seed is stored when
it ends, so a run that is stopped goes on from there. What other code measured is not used.
"""

import argparse
import hashlib
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import erl_core
from benchmarks import priors
from benchmarks.corpus import of_clusters
from benchmarks.outcome import OUT, Outcome
from corpora.catalogue import DATA
from corpora.tasks import Task
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Neural
from erl_core.evaluation.rates import link_rates
from erl_core.intake.records import load_records
from erl_core.neural.encoders import on_cpu
from erl_core.workflows.experiments.expected_time import Sizes
from erl_core.workflows.forecast import CPU_PAIRS, forecast
from erl_core.workflows.linking import link_records

SETS = ("brand-aliases", "operator-aliases", "job-titles", "offers-*", "affiliations*")
"""Those where meaning matters."""
FOLDER = OUT / "fine-tune"


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks fine-tune", description=__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS, help="names or patterns")
    parser.add_argument("--seeds", nargs="+", type=int, default=[42])
    parser.add_argument("--training-pairs", type=int, help=f"with {CPU_PAIRS}, a GPU trains as a CPU does")
    options = parser.parse_args(arguments)
    names = [path.relative_to(DATA).as_posix() for pattern in options.sets for path in sorted(DATA.glob(pattern))]
    if not names:
        parser.error(f"{DATA} has no such set. Set ERLINK_DATA to the folder of the public sets.")
    folder = FOLDER / f"{_code()}-{'cpu' if on_cpu() else 'gpu'}-{options.training_pairs or 'usual'}"
    files = {(name, seed): folder / f"{name}-{seed}.json" for name in names for seed in options.seeds}
    for (name, seed), file in files.items():
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_suffix(".draft")
            with priors.without(name):
                draft.write_text(json.dumps(measure(name, seed, options.training_pairs)))
            draft.replace(file)
    rows = pd.DataFrame(json.loads(file.read_text()) for file in files.values())
    gains = rows.groupby("set", sort=False)["gain"].mean()
    return Outcome([rows], {"mean_gain": gains.mean(), "least_gain": gains.min(), "gains": gains.to_dict()})


def _code() -> str:
    """A hash of the package, with the weights that it ships, and of this benchmark."""
    package = (path for path in Path(erl_core.__file__).parent.rglob("*") if "__pycache__" not in path.parts)
    files = [*sorted(filter(Path.is_file, package)), Path(__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def measure(name: str, seed: int, training_pairs: int | None = None) -> dict[str, Any]:
    """Beside the gain and the time stand the Train screen's forecasts of them. That of the time is for a CPU."""
    task = Task.read(DATA / name)
    files = load_records(task.a, name="A"), None if task.b is None else load_records(task.b, name="B")
    given, rest = halves(task, seed)
    labels, settings = task.truth.only(given), Settings(seed=seed, neural=Neural(training_pairs=training_pairs))
    plain = link_records(*files, settings, labels)
    start = time.perf_counter()
    tuned = link_records(*files, settings.but(neural=settings.neural.but(fine_tune=True)), labels)
    seconds, contests = time.perf_counter() - start, tuned.figures.get("training", [])
    tables, doubt = (task.a, task.tables[-1]), float(plain.cases["risk"].mean())
    sizes = Sizes.of(tables, [len(table) for table in tables], plain.settings.fields, len(labels))
    expected = [forecast(one["role"], plain.settings, sizes, plain.one_file, doubt) for one in contests]
    before, after = _f1(plain, task, rest), _f1(tuned, task, rest)
    return {
        "set": name,
        "seed": seed,
        "f1_plain": before,
        "f1_fine_tuned": after,
        "gain": after - before,
        "forecast_gain": sum(one.gain for one in expected),
        "adopted": ", ".join(one["role"] for one in contests if one["verdict"]["outcome"] == "adopted"),
        "seconds": round(seconds),
        "forecast_seconds": "{:.0f} to {:.0f}".format(*np.sum([one.seconds for one in expected], axis=0)),
    }


def halves(task: Task, seed: int) -> tuple[pd.Index, pd.Index]:
    """The A ids to label, and the rest."""
    ids = pd.Index(task.a["id"])
    group = pd.factorize(task.entity[ids])[0] if task.b is None else np.arange(len(ids))
    given = np.random.default_rng(seed).permutation(group.max() + 1)[group] % 2 == 0
    return ids[given], ids[~given]


def _f1(run: Run, task: Task, ids: pd.Index) -> float:
    cases = run.cases[run.cases["a_id"].isin(ids)]
    if task.b is not None:
        return link_rates(cases, task.truth.only(ids)).f1
    return of_clusters(cases.rename(columns={"a_id": "id"}), task.among(task.a[task.a["id"].isin(ids)], None))["f1"]
