"""Files with their truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.evaluation.clusters import true_clusters

_REMARKS = ("Called, no answer", "Asked not to be contacted", "Checked against the paper file", "Sent a reminder", "")


@dataclass(frozen=True, eq=False)
class Task:
    """Tables of text with an `id` column, and their true pairs as a_id and b_id. With one file, b is None."""

    a: pd.DataFrame
    b: pd.DataFrame | None
    matches: pd.DataFrame
    sources: tuple[pd.DataFrame, ...] = ()
    """Where there are many files, these are they, and `a` holds their ids."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        tables = {
            file.stem: pd.read_csv(file, dtype=str, keep_default_na=False) for file in sorted(folder.glob("*.csv"))
        }
        if "entities" not in tables:
            return cls(tables["a" if "a" in tables else "records"], tables.get("b"), tables["matches"])
        entity = tables.pop("entities").set_index("id")["entity"]
        if "records" in tables:
            return cls.of_entities(tables["records"], None, entity)
        ids = pd.concat(table[["id"]] for table in tables.values())
        return replace(cls.of_entities(ids, None, entity), sources=tuple(tables.values()))

    @classmethod
    def of_entities(cls, a: pd.DataFrame, b: pd.DataFrame | None, entity: pd.Series) -> Self:
        """`entity` is by id. Within one file each record is paired with its entity's first, and the rest follows."""
        left, right = (
            pd.DataFrame({name: table["id"].array, "entity": entity[table["id"]].array})
            for name, table in (("a_id", a), ("b_id", a if b is None else b))
        )
        pairs = left.merge(right.drop_duplicates("entity") if b is None else right).drop(columns="entity")
        return cls(a, b, pairs[pairs["a_id"] != pairs["b_id"]])

    @property
    def tables(self) -> list[pd.DataFrame]:
        return [self.a] if self.b is None else [self.a, self.b]

    @cached_property
    def entity(self) -> pd.Series:
        """By id."""
        ids = pd.concat([table["id"] for table in self.tables])
        return true_clusters(self.truth, ids).set_index("id")["cluster_id"]

    def with_tables(self, tables: Sequence[pd.DataFrame]) -> Self:
        """The same records with other values."""
        return replace(self, a=tables[0], b=None if self.b is None else tables[1])

    @property
    def truth(self) -> Labels:
        return Labels(self.matches.assign(match=True, origin="import"), pd.Index(self.a["id"]))

    def among(self, a: pd.DataFrame, b: pd.DataFrame | None) -> Self:
        """The task on some of its records."""
        if b is None:
            return self.of_entities(a, None, self.entity)
        kept = self.matches["a_id"].isin(a["id"]) & self.matches["b_id"].isin(b["id"])
        return type(self)(a, b, self.matches[kept])

    def thinned(self, rng: np.random.Generator, share: float = 0.6) -> Self:
        """Without a random share of B's true partners."""
        assert self.b is not None
        partners = self.matches["b_id"].unique()
        gone = rng.choice(np.asarray(partners), round(share * len(partners)), replace=False)
        return self.among(self.a, self.b[~self.b["id"].isin(gone)])

    def with_unrelated_columns(self, rng: np.random.Generator) -> Self:
        """A date of entry, a running number, remarks and ten amounts, which say nothing of who a record is."""

        def widened(table: pd.DataFrame) -> pd.DataFrame:
            size = len(table)
            added = {
                "entered": (np.datetime64("2019-01-01") + rng.integers(1800, size=size)).astype(str),
                "line": np.arange(1, size + 1).astype(str),
                "remarks": rng.choice(_REMARKS, size),
            }
            added |= {f"amount_{n}": rng.lognormal(4, 1, size).round(2).astype(str) for n in range(1, 11)}
            return table.assign(**added)

        return self.with_tables([widened(table) for table in self.tables])
