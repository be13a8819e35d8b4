"""The public sets, as `sets.csv` lists them, and the made-up cases beside them."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from zlib import crc32

import pandas as pd

DATA = Path(os.environ.get("ERLINK_DATA", Path(__file__).parents[2] / "shared" / "data"))
CASES = DATA.parent / "cases"
FOLDS = 4


@cache
def public_sets() -> pd.DataFrame:
    """By name, with `shape`, `same`, `may_train`, `origin` and `fold`. Sets of one origin are in one fold."""
    sets = pd.read_csv(DATA / "sets.csv", index_col="name")
    return sets.assign(may_train=sets["may_train"] == "yes", fold=[crc32(o.encode()) % FOLDS for o in sets["origin"]])


def fold_of(name: str) -> int | None:
    """The fold whose weights give a fair figure for a set or a table of it. None if no weights saw its origin."""
    sets = public_sets()
    same_origin = sets[sets["origin"] == sets["origin"].get(name.partition("/")[0])]
    return int(same_origin["fold"].iloc[0]) if same_origin["may_train"].any() else None


def weights_without(fold: int) -> Path:
    return Path(__file__).with_name("held_out") / f"fold-{fold}.npz"


def corpus() -> Iterator[tuple[str, Path]]:
    """Each set's name and folder."""
    for root in (DATA, CASES):
        for truth in sorted([*root.rglob("matches.csv"), *root.rglob("entities.csv")]):
            if truth.parent.name != "raw":
                yield truth.parent.relative_to(root).as_posix(), truth.parent
