"""Made-up files of any size, in one fixed shape, so that times and peers can be compared."""

import random

import pandas as pd

from erl_core.intake.example import Example

Record = dict[str, str]


def two_files(rng: random.Random, a: dict[int, Record], b: dict[int, Record]) -> Example:
    """Each side's records, by the number of their entity, as shuffled tables with their true pairs."""
    tables, ids = [], []
    for side, records in (("a", a), ("b", b)):
        order = rng.sample(list(records), len(records))
        ids.append(pd.Series([f"{side}{row}" for row in range(len(order))], order, name=f"{side}_id"))
        tables.append(pd.DataFrame([records[entity] for entity in order], ids[-1].rename("id")).reset_index())
    return Example(tables[0], tables[1], pd.concat(ids, axis=1, join="inner").reset_index(drop=True))
