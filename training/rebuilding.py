"""`python -m training` rebuilds the weights that ship, and those that the benchmarks use, from nothing cached."""

import argparse
import pickle
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from rich.progress import track
from threadpoolctl import threadpool_limits

from corpora.catalogue import FOLDS, public_sets, weights_without
from corpora.generators import GENERATORS
from erl_core.domain.stages import Floats
from erl_core.domain.threads import cores, one_thread
from erl_core.linkage.scoring.auto.network import SHIPPED, Network, Prior
from training.examples import Example, drawn_example
from training.fitting import Drawn, Recipe, Table, trained
from training.rounds import for_first_round, for_second_round

FIRST = Recipe(steps=12_000, widths=(32, 16, 8))
SECOND = Recipe(steps=6_000, members=3)
SPECIAL = 0.3
"""What a set counts for whose truth joins what another user would keep apart."""
PEOPLE = {"people": 2.0, "households": 2.0}
"""Most users' files are of people, and few public sets are."""


class Form(NamedTuple):
    source: str
    seed: int


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("--forms", type=int, default=24, help="of each public set; a generator gives twice as many")
    parser.add_argument("--seed", type=int, default=0)
    options, sets = parser.parse_args(), public_sets().query("may_train")
    seeds = range(2 * options.forms * options.seed, 2 * options.forms * (options.seed + 1))
    generated = [Form(name, seed) for name in GENERATORS for seed in seeds]
    public = [Form(name, seed) for name in sets.index for seed in seeds[: options.forms]]
    torch.set_flush_denormal(True)
    with tempfile.TemporaryDirectory() as scratch:
        # The first round sees no public set. So one serves every fold, and the second learns how far to trust it.
        first, blind = first_rounds(*_table(partial(_for_first, Path(scratch)), generated), options.seed)
        sources, table = _table(partial(_for_second, Path(scratch), first, blind), generated + public)
    for fold, path in [(None, SHIPPED), *((fold, weights_without(fold)) for fold in range(FOLDS))]:
        Prior(first=first, second=trained(table, shares(sources, fold), SECOND, options.seed)).save(path)


def first_rounds(sources: Sequence[str], table: Table, seed: int) -> tuple[Network, dict[str, Network]]:
    """The network that ships and, for each generator, a weaker one that has not seen it."""
    names, blind = list(GENERATORS), dict[str, Network]()
    for half in (names[: len(names) // 2], names[len(names) // 2 :]):
        without = shares(sources) * ~np.isin(sources, half)
        blind |= dict.fromkeys(half, trained(table, without, replace(FIRST, steps=FIRST.steps // 5), seed))
    return trained(table, shares(sources), FIRST, seed), blind


def shares(sources: Iterable[str], left_out: int | None = None) -> Floats:
    """What each task counts for. An origin counts by the root of the number of its sets."""
    sets, source = public_sets().query("may_train"), pd.Series(sources)
    public = sets["origin"].map(sets["origin"].value_counts()) ** -0.5 * np.where(sets["same"] == "special", SPECIAL, 1)
    whole = dict.fromkeys(GENERATORS, 1.0) | PEOPLE | (public * (sets["fold"] != left_out)).to_dict()
    return (source.map(whole) / source.map(source.value_counts())).to_numpy()


def _for_first(scratch: Path, form: Form) -> Drawn | None:
    example = _example(scratch, form)
    return None if example is None else for_first_round(example)


def _for_second(scratch: Path, first: Network, blind: dict[str, Network], form: Form) -> Drawn | None:
    """A third of the generated tasks meet a first round that is as strange to them as it is to a real file."""
    example, network = _example(scratch, form), blind.get(form.source, first) if form.seed % 6 < 2 else first
    with one_thread():
        return None if example is None else for_second_round(example, network)


def _example(scratch: Path, form: Form) -> Example | None:
    if not (path := scratch / f"{form.source}@{form.seed}.pkl").exists():
        with one_thread():
            path.write_bytes(pickle.dumps(drawn_example(*form)))
    return pickle.loads(path.read_bytes())


def _table(draw: Callable[[Form], Drawn | None], forms: list[Form]) -> tuple[list[str], Table]:
    with ProcessPoolExecutor(cores(), get_context("spawn"), threadpool_limits, (1,)) as pool:
        drawn = list(track(pool.map(draw, forms, chunksize=8), "Making tasks", len(forms)))
    sources = [form.source for form, one in zip(forms, drawn, strict=True) if one]
    return sources, Table.of([one for one in drawn if one])
