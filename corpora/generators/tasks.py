"""Files with their truth, drawn from a generator in a random shape. `size` is about the rows of the larger table."""

import random
from collections import Counter, defaultdict
from itertools import combinations

import pandas as pd

from corpora.generators import GENERATORS
from corpora.generators.world import Record
from erl_core.intake.example import Example

Row = tuple[int, Record]
"""An entity and a record of it."""

_LARGEST_CLUSTER = 400


def two_files(name: str, seed: int, size: int) -> Example:
    rng = random.Random(f"two files {name} {seed}")
    smaller = min(
        size, max(5, round(size * rng.choice((1, 1, rng.uniform(0.5, 1), 30 ** -rng.random(), 30 ** -rng.random()))))
    )
    rows_a, rows_b = (size, smaller) if rng.random() < 0.12 else (smaller, size)
    overlap = rng.choices((1, rng.uniform(0.1, 1), rng.uniform(0.01, 0.1), 0), (30, 55, 12, 3))[0]
    copies_a = _cluster_sizes(rng, rows_a, rng.choice((0.1, 0.3, 0.6)) * (rng.random() < 0.25))
    copies_b = _cluster_sizes(rng, rows_b, rng.choice((0.05, 0.2, 0.5)) * (rng.random() < 0.12))
    world = GENERATORS[name](rng, len(copies_a) + rows_b)
    if world.b_is_reference:
        copies_b = [1] * rows_b
    only_a = len(copies_a) - min(round(overlap * len(copies_a)), len(copies_b))
    a, ids_a = _table(rng, "a", [(i, world.a(i)) for i, count in enumerate(copies_a) for _ in range(count)])
    b, ids_b = _table(rng, "b", [(i, world.b(i)) for i, count in enumerate(copies_b, only_a) for _ in range(count)])
    return Example(a, b, _truth([(x, y) for i, ids in ids_a.items() for x in ids for y in ids_b.get(i, ())]))


def one_file(name: str, seed: int, size: int) -> Example:
    rng = random.Random(f"one file {name} {seed}")
    copies = _cluster_sizes(rng, size, rng.choices((0, 0.02, 0.1, 0.3, 0.6, 0.9), (3, 15, 22, 25, 20, 15))[0])
    world = GENERATORS[name](rng, len(copies))
    if world.is_skewed:
        ranks = range(max(len(copies) // 3, 1))
        copies = [*Counter(rng.choices(ranks, [1 / (rank + 1) for rank in ranks], k=size)).values()]
    mixed = world.b_is_reference or (list(world.a(0)) == list(world.b(0)) and rng.random() < 0.5)
    exact = rng.choice((0, 0, 0, 0.1, 0.5))
    rows: list[Row] = []
    for i, count in enumerate(copies):
        rows.append((i, world.b(i) if mixed else world.a(i)))
        for _ in range(count - 1):
            rows.append(rows[-1] if rng.random() < exact else (i, world.a(i)))
    table, ids = _table(rng, "r", rows)
    return Example(table, table, _truth([pair for cluster in ids.values() for pair in combinations(cluster, 2)]))


def _cluster_sizes(rng: random.Random, rows: int, repeated: float) -> list[int]:
    """Sizes that add up to `rows`. The share `repeated` of them are above one: 2 or 3, geometric, or heavy-tailed."""
    small, geometric = lambda: rng.choice((2, 2, 2, 3)), lambda: 2 + int(rng.expovariate(0.5))
    draw = rng.choice((small, small, geometric, geometric, lambda: int(2 * rng.paretovariate(1.1))))
    largest, sizes = min(_LARGEST_CLUSTER, max(2, rows // 5)), []
    while rows:
        sizes.append(min(draw() if rng.random() < repeated else 1, largest, rows))
        rows -= sizes[-1]
    return sizes


def _table(rng: random.Random, prefix: str, rows: list[Row]) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """The rows in random order, and the ids of each entity."""
    ids, records = defaultdict(list), []
    for number, (entity, record) in enumerate(rng.sample(rows, len(rows)), 1):
        ids[entity].append(f"{prefix}{number}")
        records.append({"id": f"{prefix}{number}"} | record)
    return pd.DataFrame(records, dtype="str"), ids


def _truth(pairs: list[tuple[str, str]]) -> pd.DataFrame:
    return pd.DataFrame(pairs, columns=["a_id", "b_id"], dtype="str")
