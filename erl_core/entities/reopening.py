"""Which answers a new version of a file puts in doubt."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Mask
from erl_core.intake.values.columns import column_of

PLAUSIBLE = 0.1
"""A new candidate this probable is worth a second look at a "no match". Most candidates are far below it."""
MOVING_SHARE, MOVING_LEAST = 0.5, 20
"""A number that changes in over this share of at least this many records is a price or a stock level."""


@dataclass(frozen=True, eq=False)
class Delta:
    """The ids that a new version of a file adds, changes in a compared column, and removes."""

    added: pd.Index
    changed: pd.Index
    removed: pd.Index
    moving: pd.Index
    """Compared numbers that changed nearly everywhere. That says nothing of who a record is, so it is no change."""

    @property
    def fresh(self) -> pd.Index:
        return self.added.append(self.changed)

    @classmethod
    def none(cls) -> Self:
        return cls(*(pd.Index([], dtype="str") for _ in fields(cls)))

    def write(self, path: Path) -> None:
        parts = [pd.DataFrame({"part": part, "name": names}, dtype="str") for part, names in vars(self).items()]
        pd.concat(parts).to_parquet(path, index=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        table = pd.read_parquet(path)
        return cls(*(pd.Index(table["name"][table["part"] == part.name].array) for part in fields(cls)))


def compared_columns(settings: Settings, *sides: Literal["a", "b"]) -> dict[str, Kind | None]:
    """The columns that bear on a link: those of the fields, with their kinds, and those of rules and constraints."""
    tested = [name for side in sides for name in settings.tested_columns(side)]
    paired = {name: pair.kind for pair in settings.fields for side in sides for name in getattr(pair, side)}
    return dict.fromkeys(tested) | paired


def delta(before: Records, after: Records, columns: Mapping[str, Kind | None]) -> Delta:
    """Values are compared as the linker sees them, so another letter case or date layout is no change."""
    earlier = before.ids.get_indexer(after.ids)
    rows = np.flatnonzero(earlier >= 0)
    changed, moving = np.zeros(len(rows), dtype=bool), []
    for name in [name for name in columns if name in before.values and name in after.values]:
        edited = np.flatnonzero(before.values[name].array[earlier[rows]] != after.values[name].array[rows])
        if not len(edited):
            continue
        kind = columns[name] or column_of(after, name).kind
        was, now = column_of(before, name).guessed(kind), column_of(after, name).guessed(kind)
        differs = pc.not_equal(
            was.values.take(was.codes[earlier[rows[edited]]]), now.values.take(now.codes[rows[edited]])
        )
        if kind is Kind.NUMBER and differs.true_count > max(MOVING_LEAST, MOVING_SHARE * len(rows)):
            moving.append(name)
        else:
            changed[edited] |= np.asarray(differs)
    removed = before.ids[after.ids.get_indexer(before.ids) < 0]
    return Delta(after.ids[earlier < 0], after.ids[rows[changed]], removed, pd.Index(moving, dtype="str"))


def reopened(labels: Labels, a: Delta, b: Delta, candidates: pd.DataFrame) -> pd.DataFrame:
    """The answered cases to ask again, as a_id and reason. The candidates are those of the run on the new versions.

    A rejected candidate that changed counts as a new one: it matters only if it has become plausible.
    """
    answered, matches = labels.a_ids.difference(a.removed), labels.matches.drop_duplicates()
    no_match = answered.difference(matches["a_id"])
    several = matches[matches.duplicated("a_id", keep=False)]
    causes = {
        "a compared value of the record changed": a.changed,
        "a compared value of its partner changed": matches.loc[matches["b_id"].isin(b.changed), "a_id"],
        "its partner is no longer in the file": matches.loc[matches["b_id"].isin(b.removed), "a_id"],
        "an earlier partner is back in the file": several.loc[several["b_id"].isin(b.added), "a_id"],
        "a plausible new candidate arrived": no_match.intersection(_arrivals(candidates, b)["a_id"]),
    }
    tables = [pd.DataFrame({"a_id": answered.intersection(ids), "reason": why}) for why, ids in causes.items()]
    return pd.concat(tables).drop_duplicates("a_id", ignore_index=True)


def still_to_ask(run: Run, previous: pd.DataFrame, a: Delta, b: Delta) -> Mask:
    """Which of a run's cases for review to ask about: those that the new versions touch, and those that were waiting.

    `previous` are the cases of the run before. Scores drift a little when a file changes, and that alone is no reason
    to trouble a clerk with an old record.
    """
    cases, candidates = run.cases, run.candidates
    touched = [
        a.fresh,
        _arrivals(candidates, b)["a_id"],
        candidates.loc[candidates["rule"] == "review", "a_id"],
        previous.loc[previous["review"] | previous["b_id"].isin(b.removed.append(b.changed)), "a_id"],
    ]
    return np.asarray(cases["review"] & cases["a_id"].isin(pd.concat(map(pd.Series, touched))))


def _arrivals(candidates: pd.DataFrame, b: Delta) -> pd.DataFrame:
    """The plausible pairs whose B record is new or changed."""
    likely = (candidates["probability"] >= PLAUSIBLE) | (candidates["rule"] == "always")
    return candidates[likely & (candidates["rule"] != "never") & candidates["b_id"].isin(b.fresh)]
