"""`python -m training` rebuilds the prior that ships, and those that the benchmarks use."""

import argparse
import pickle
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

from benchmarks.outcome import OUT
from benchmarks.priors import HELD_OUT
from corpora.tasks import FAMILIES
from erl_core.domain.stages import Floats
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.scoring.auto import fitting
from erl_core.linkage.scoring.auto.model import EVIDENCE, is_live
from erl_core.linkage.scoring.auto.prior import SHIPPED, Network, Prior
from training.lessons import GENERATED, Lesson, curriculum
from training.networks import Committee, Rows, Table

MOST_PAIRS = 1200
"""Of each task."""
LOOK_WIDTHS, JUDGE_WIDTHS, JUDGES = (48, 24), (24, 12), 4
FOLDS = (
    ("people", "firms", "places", "citations"),
    ("census", "institutions", "products"),
    ("survey", "sites", "music", "titles"),
)
"""Generators that are much alike are in different folds. One that alone has its kind of field is in none."""
CLUSTERED = 0.7
"""Within one file, a match weighs its record's number of partners to this power."""


def lessons(generated: int, public: int, cache: Path) -> Iterator[Lesson]:
    cache.mkdir(parents=True, exist_ok=True)
    for name, make in curriculum(generated, public):
        if not (path := cache / f"{name}.pickle").exists():
            path.write_bytes(pickle.dumps(make()))
        if (lesson := pickle.loads(path.read_bytes())) and len(lesson.match):
            yield lesson


def drawn(interest: Floats, cases: float) -> tuple[np.ndarray, Floats]:
    """Some pairs, the interesting ones more often, with weights that undo this. Small tasks weigh a little less."""
    chance = np.minimum(interest * MOST_PAIRS / max(interest.sum(), 1e-9), 1)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
    return rows, (min(cases, 1000) ** 0.3 / max(cases, 10) / chance[rows]).astype(np.float32)


def for_look(lesson: Lesson) -> Rows:
    sample = lesson.sample
    interest = np.maximum(lesson.match, 1 / (1 + place_in_group(sample.pairs.a)))
    rows, weight = drawn(interest, sample.sizes.a)
    outcomes = sample.outcomes.iloc[rows]
    return Rows(
        sample.columns.summary(outcomes, sample.columns.patterns(outcomes)), lesson.match[rows], weight * _even(lesson)
    )


def for_judge(lesson: Lesson, look: Network) -> Rows:
    sample = lesson.sample
    fit = fitting.fit(sample, Prior(look=look, judge=look))
    odds = fit.odds(sample.outcomes)
    live = np.flatnonzero(is_live(odds))
    standing = fit.standing(sample.pairs[live], odds[:, live])
    believed = expit(standing.beliefs)
    interest = 0.05 + np.abs(believed - lesson.match[live]).max(axis=0)
    rows, weight = drawn(interest, sample.sizes.a)
    beliefs = np.full((len(rows), len(EVIDENCE)), np.nan)
    beliefs[:, [EVIDENCE.index(name) for name in fit.contests]] = standing.beliefs[:, rows].T
    features = fit.features(sample.outcomes.iloc[live[rows]], standing[rows])
    if sample.sizes.one_file:
        # Clustering takes the mean over a record's partners, though the clearest of them would settle the matter.
        partners = np.bincount(sample.pairs.a, lesson.match)[sample.pairs.a] * lesson.match
        weight *= partners[live[rows]].clip(1, 8) ** CLUSTERED
    return Rows(features, lesson.match[live[rows]], weight * _even(lesson), beliefs)


def _even(lesson: Lesson) -> float:
    """A task in which a case has many partners would otherwise outweigh the rest, and one with few be outweighed."""
    return float(np.clip(lesson.match.sum() / lesson.sample.sizes.a, 0.2, None) ** -0.7)


def train_look(taught: list[Lesson]) -> tuple[Network, dict[str, Network]]:
    """The network that ships, and for each generator one that has not seen it.

    The judge learns from the latter. It would otherwise trust the look of a pair more than real files deserve.
    """
    generated = [lesson for lesson in taught if lesson.family == GENERATED]
    parts = [for_look(lesson) for lesson in generated]
    table = Table.of(parts)
    source = np.repeat([lesson.source for lesson in generated], [len(part.match) for part in parts])
    start = Committee(table, LOOK_WIDTHS, 1)
    blind: dict[str, Network] = {}
    for fold in FOLDS:
        weight = table.weight * torch.from_numpy(~np.isin(source, fold))
        blind |= dict.fromkeys(fold, start.trained(table, weight, 4000).network())
    return start.trained(table, table.weight, 8000).network(), blind


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("--generated", type=int, default=60, help="tasks from each generator")
    parser.add_argument("--public", type=int, default=16, help="tasks from each public set")
    parser.add_argument("--cache", type=Path, default=OUT / "lessons", help="empty it when the comparisons change")
    options = parser.parse_args()
    taught = list(lessons(options.generated, options.public, options.cache))
    look, blind = train_look(taught)
    parts = [for_judge(lesson, blind.get(lesson.source, look)) for lesson in taught]
    table = Table.of(parts)
    family = np.repeat([lesson.family for lesson in taught], [len(part.match) for part in parts])
    generated = torch.from_numpy(family == GENERATED)
    first = Committee(table, JUDGE_WIDTHS, JUDGES).trained(table, table.weight * generated, 3000)
    HELD_OUT.mkdir(exist_ok=True)
    for left_out, path in [("", SHIPPED), *((name, HELD_OUT / f"{name}.npz") for name in FAMILIES)]:
        weight = table.weight * torch.from_numpy(family != left_out)
        Prior(look=look, judge=first.trained(table, weight, 1000, 2e-3).network()).save(path)


if __name__ == "__main__":
    main()
