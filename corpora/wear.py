"""Harm that any table can come to, so that the prior meets files in far worse shape than its generators make."""

import random
import re
from dataclasses import replace
from zlib import crc32

import numpy as np
import pandas as pd

from corpora.tasks import Task


def lead_column(table: pd.DataFrame) -> str:
    """The column of short words that does most to name a record."""

    def naming(name: str) -> float:
        return table[name].nunique() * (5 < table[name].str.count(r"[^\W\d]").mean() < 120) / (place[name] + 3)

    place = {name: n for n, name in enumerate(table.columns.drop("id"))}
    return max(place, key=naming)


def worn(task: Task, rng: np.random.Generator) -> Task:
    """Cells left blank, mistyped, or holding another record's value, each column at rates of its own."""
    table, harm = task.a.copy(), rng.uniform(0.3, 1) * np.array([0.5, 0.25 * (rng.random() < 0.6), 0.4])
    lead, typist = lead_column(table), random.Random(int(rng.integers(2**32)))
    for name in table.columns.drop("id"):
        values = table[name].to_numpy(object, copy=True)
        blank, swapped, mistyped = rng.uniform(0, harm) * (rng.random(3) < 0.7)
        if name == lead:
            blank, swapped = blank / 10, swapped / 3 * (len(table.columns) > 4)
        elif "name" in name.lower():  # Another name beside the same address is mostly another person.
            swapped /= 10
        elif rng.random() < 0.08:
            swapped = rng.uniform(0.4, 0.9)
        for row in np.flatnonzero(rng.random(len(values)) < mistyped):
            values[row] = _mistyped(values[row], typist)
        values = np.where(rng.random(len(values)) < swapped, rng.permutation(values), values)
        table[name] = pd.array(np.where(rng.random(len(values)) < blank, "", values), dtype="str")
    return replace(task, a=table)


def with_topics(task: Task, rng: np.random.Generator) -> Task:
    """Long columns that only go with a record, such as keywords. Records of one entity share a few words or none."""
    entity, letters = task.entity, np.array(list("abcdefghiklmnoprstuvaeiou"))
    words = np.array(["".join(rng.choice(letters, size)) for size in rng.integers(4, 10, 4000)])
    tables = task.tables
    for name in ("keywords", "associates")[: rng.integers(1, 3)]:
        pool, own_share, longest = rng.choice([15, 60, 400]), rng.uniform(0.4, 1), rng.choice([6, 15, 40])
        starts = rng.integers(len(words), size=entity.max() + 1)

        def described(start: int, pool: int = pool, own_share: float = own_share, longest: int = longest) -> str:
            size = rng.integers(longest)
            places = np.where(rng.random(size) < own_share, start + rng.integers(pool, size=size), rng.zipf(1.3, size))
            return " ".join(words[places % len(words)])

        tables = [t.assign(**{name: [described(start) for start in starts[entity[t["id"]]]]}) for t in tables]
    return task.with_tables(tables)


def with_junk(task: Task, rng: np.random.Generator) -> Task:
    """Records that are alike and match nothing: text garbled into a few signs, or placeholders such as "item 7"."""
    signs = rng.choice(
        ["a", "ae", "e", "o", "aa", "sa", "za", "a1", "a3", "i", "y", "4", "oa"], rng.integers(5, 14), False
    )
    filler = rng.choice(["item", "new", "track", "entry", "test"]) if rng.random() < 0.3 else ""

    def garbled(value: str) -> str:
        if sum(character.isalpha() for character in value) < 5:
            return value
        words = signs[rng.zipf(1.5, int(len(value) * rng.uniform(0.3, 1)) + 1) % len(signs)]
        return f"{filler} {rng.integers(500)}" if filler else " ".join(words)

    def spoilt(table: pd.DataFrame, share: float) -> pd.DataFrame:
        junk = table.sample(frac=share, random_state=rng)
        junk = junk.apply(lambda cells: rng.permutation(cells.map(garbled).to_numpy())).assign(
            id="x" + junk["id"].array
        )
        return pd.concat([table, junk.astype("str")], ignore_index=True)

    share = rng.uniform(0.02, 0.08)
    return task.with_tables([spoilt(table, share) for table in task.tables])


def in_another_script(task: Task, rng: np.random.Generator) -> Task:
    """Each two letters become one ideograph, and the spaces go. No list of names or words knows the result."""
    signs = rng.choice([60, 600])

    def written(letters: re.Match[str]) -> str:
        return chr(0x4E00 + crc32(letters[0].strip().lower().encode()) % signs)

    def rewritten(cells: pd.Series) -> pd.Series:
        return cells if cells.name == "id" else cells.str.replace(re.compile(r"[A-Za-z]{1,2} ?"), written, regex=True)

    return task.with_tables([table.apply(rewritten) for table in task.tables])


def _mistyped(value: str, typist: random.Random) -> str:
    """A character is replaced by another of its sort from the same value, or is dropped."""
    places = [place for place, character in enumerate(value) if character.isalnum()]
    if len(places) < 3:
        return value
    place = typist.choice(places)
    others = [character for character in value if character.isalnum() and character.isdigit() == value[place].isdigit()]
    dropped = not value[place].isdigit() and typist.random() < 0.3
    return value[:place] + ("" if dropped else typist.choice(others)) + value[place + 1 :]
