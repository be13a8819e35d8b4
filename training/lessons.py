"""The tasks that the prior learns from: generated ones, and the public sets that allow it, each in many forms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from zlib import crc32

import numpy as np
import pandas as pd

from benchmarks.sets import DATA
from corpora.generators import GENERATORS, tasks
from corpora.tasks import MAY_TRAIN, Task, family_of
from corpora.wear import clusters_of, lead_column, with_junk, with_topics, worn
from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Floats
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.blocking.default import TermBlocker
from erl_core.linkage.known import known_matches
from erl_core.linkage.pipeline import block_size
from erl_core.linkage.scoring.auto.fitting import Sample
from erl_core.linkage.scoring.auto.method import OnDistinct, field_comparer, usual_k
from erl_core.linkage.scoring.auto.scorer import sample_of

GENERATED = "generated"
SIZES = {30: 3, 100: 4, 300: 6, 1000: 5, 3000: 1.5, 12_000: 0.1}
"""Rows, with how often each size is drawn."""


@dataclass(frozen=True, eq=False)
class Lesson:
    source: str
    """The generator or the set."""
    family: str
    sample: Sample
    match: Floats
    """1 or 0 for each pair of the sample."""


def curriculum(generated: int, public: int) -> Iterator[tuple[str, Callable[[], Lesson | None]]]:
    """So many tasks from each generator and from each public set, by a name that seeds each."""
    for seed in range(max(generated, public)):
        for name in [*GENERATORS] * (seed < generated) + [*MAY_TRAIN] * (seed < public):
            yield f"{name}-{seed}", partial(_lesson, name, seed)


def _lesson(name: str, seed: int) -> Lesson | None:
    rng = np.random.default_rng([crc32(name.encode()), seed])
    size = rng.choice(list(SIZES), p=np.divide(list(SIZES.values()), sum(SIZES.values())))
    size = int(size * rng.uniform(0.6, 1.5))
    if name in GENERATORS:
        one_file = seed % 5 in (1, 3)
        made = (tasks.one_file if one_file else tasks.two_files)(name, seed, size)
        task = Task(made.a, None if one_file else made.b, made.truth)
    else:
        task = _varied(_public(name), min(3 * size, 5000), rng)
    if rng.random() < (0.45 if name in GENERATORS else 0.15):
        task = worn(task, rng)
    if rng.random() < (0.3 if name in ("firms", "institutions") else 0.05):
        task = with_topics(task, rng)
    if rng.random() < 0.15 and size > 200:
        task = with_junk(task, rng)
    try:
        return lesson_of(task, name, family_of(name) or GENERATED)
    except InputError:
        return None


def lesson_of(task: Task, source: str, family: str) -> Lesson:
    a = load_records(task.a)
    inputs = make_inputs(a, a if task.b is None else load_records(task.b), Settings())
    settings = Settings(fields=tuple(field.pair for field in inputs.fields))
    comparer = field_comparer(settings)
    pairs = TermBlocker().block(inputs, block_size(settings, usual_k(settings), inputs.one_file))
    # The truth rides among the outcomes, so that it is sampled as they are.
    outcomes = OnDistinct(comparer).compare(inputs, pairs).copy().assign(truth=known_matches(inputs, pairs, task.truth))
    sample = sample_of(inputs, Compared(pairs, outcomes), comparer, settings.seed)
    return Lesson(source, family, sample, sample.outcomes.pop("truth").to_numpy(np.float32))


@cache
def _public(name: str) -> Task:
    return Task.read(DATA / name)


def _varied(task: Task, size: int, rng: np.random.Generator) -> Task:
    """Sampled down, and by chance split, stacked, turned round, thinned, or with columns dropped or added."""
    if task.b is None and rng.random() < 0.45:
        task = _split(task, rng)
    task = _sampled(task, size, rng)
    if task.b is not None:
        if rng.random() < 0.2:
            task = Task(task.b, task.a, task.matches.rename(columns={"a_id": "b_id", "b_id": "a_id"}))
        if rng.random() < 0.5:
            task = task.thinned(rng, rng.uniform(0.2, 0.9))
    if rng.random() < 0.45:
        task = _with_fewer_columns(task, rng)
    if task.b is not None and list(task.a) == list(task.b) and rng.random() < 0.25:
        task = Task(pd.concat([task.a, task.b], ignore_index=True), None, task.matches)
    return task.with_unrelated_columns(rng) if rng.random() < 0.05 else task


def _split(task: Task, rng: np.random.Generator) -> Task:
    """One record of each cluster goes to B, and one or several of the others to A."""
    table = task.a.sample(frac=1, random_state=rng)
    turn = table.groupby(clusters_of(task)[table["id"]].to_numpy()).cumcount()
    in_b = (turn == 0) & (rng.random(len(table)) < rng.uniform(0.6, 1.4))
    turned = task.matches.rename(columns={"a_id": "b_id", "b_id": "a_id"})
    a = table[~in_b & (turn <= rng.choice([1, 1, 5]))]
    return Task(a, table[in_b], pd.concat([task.matches, turned])).among(a, table[in_b])


def _sampled(task: Task, size: int, rng: np.random.Generator) -> Task:
    """Whole clusters are drawn, the larger file keeps more of its other records, and one file may lose duplicates."""
    clusters = clusters_of(task)
    draw = pd.Series(rng.random(clusters.max() + 1)[clusters], clusters.index)
    share = size / len(task.a) / (1 if task.b is None else 2)
    a = task.a[draw[task.a["id"]].to_numpy() < share]
    if task.b is None:
        return task.among(a.sample(frac=rng.choice([1, 1, 0.5]), random_state=rng), None)
    spare = (draw[task.b["id"]].to_numpy() < share * rng.choice([1, 1, 4])) & (
        rng.random(len(task.b)) < 8000 / len(task.b) / min(share, 1)
    )
    return task.among(a, task.b[task.b["id"].isin(task.among(a, task.b).matches["b_id"]) | spare])


def _with_fewer_columns(task: Task, rng: np.random.Generator) -> Task:
    columns, lead = task.a.columns.drop("id"), lead_column(task.a)
    gone = columns[rng.random(len(columns)) < rng.choice([0.3, 0.6])].difference([lead])
    return replace(
        task, a=task.a.drop(columns=gone), b=task.b if task.b is None else task.b.drop(columns=gone, errors="ignore")
    )
