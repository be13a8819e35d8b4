"""Every set with a truth, and the forms that each can be put in."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels

DATA = Path(os.environ.get("ERLINK_DATA", Path(__file__).parents[2] / "shared" / "data"))
CASES = DATA.parent / "cases"
FAMILIES = {
    "products": ("abt-buy", "amazon-google", "titles-20k"),
    "citations": ("dblp-scholar",),
    "people": (
        *("febrl3", "febrl4", "historical-50k", "legislators-fec", "union-army", "italy-shiw", "contacts", "deaths"),
        *("donors", "few-couples", "names-30", "one-big-cluster", "registry", "spend-columns"),
    ),
    "organisations": ("ferc-eia-utilities", "patstat", "affiliations", "chicago-childcare", "vendors"),
    "places": ("uk-addresses", "places-edinburgh", "addresses", "ambiguous-street", "shops"),
    "music": ("cddb", "musicbrainz"),
}
MAY_TRAIN = (
    *("abt-buy", "amazon-google", "dblp-scholar", "febrl3", "febrl4", "historical-50k", "legislators-fec"),
    *("italy-shiw", "ferc-eia-utilities", "affiliations", "chicago-childcare", "uk-addresses", "musicbrainz"),
)
"""The sets whose licences allow it."""
_REMARKS = ("Called, no answer", "Asked not to be contacted", "Checked against the paper file", "Sent a reminder", "")


@dataclass(frozen=True, eq=False)
class Task:
    """Tables of text with an `id` column, and their true pairs as a_id and b_id. With one file, b is None."""

    a: pd.DataFrame
    b: pd.DataFrame | None
    matches: pd.DataFrame

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Several files with the same columns are stacked. Of several others, the first two are linked."""
        tables = {
            file.stem: pd.read_csv(file, dtype=str, keep_default_na=False) for file in sorted(folder.glob("*.csv"))
        }
        if "entities" not in tables:
            return cls(tables["a" if "a" in tables else "records"], tables.get("b"), tables["matches"])
        ids = tables.pop("entities")[["id", "entity"]]
        pairs = ids.rename(columns={"id": "a_id"}).merge(ids.rename(columns={"id": "b_id"}))[["a_id", "b_id"]]
        first, second, *_ = tables.values()
        if list(first) != list(second):
            return cls(first, second, pairs).among(first, second)
        return cls(pd.concat(tables.values(), ignore_index=True), None, pairs[pairs["a_id"] < pairs["b_id"]])

    @property
    def truth(self) -> Labels:
        return Labels(self.matches.assign(match=True, origin="import"), pd.Index(self.a["id"]))

    def among(self, a: pd.DataFrame, b: pd.DataFrame | None) -> Self:
        """The task on some of its records."""
        kept = self.matches["a_id"].isin(a["id"]) & self.matches["b_id"].isin((a if b is None else b)["id"])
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

        return replace(self, a=widened(self.a), b=None if self.b is None else widened(self.b))


def corpus() -> Iterator[tuple[str, Path]]:
    """Each set's name and folder."""
    for root in (DATA, CASES):
        for truth in sorted([*root.rglob("matches.csv"), *root.rglob("entities.csv")]):
            if truth.parent.name != "raw":
                yield truth.parent.relative_to(root).as_posix(), truth.parent


def family_of(name: str) -> str | None:
    return next((family for family, names in FAMILIES.items() if name in names), None)
