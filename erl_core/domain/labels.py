"""What is known about which records belong together."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import pandas as pd


@dataclass(frozen=True, eq=False)
class Labels:
    """Settled answers. A pair that is not listed is unknown, unless its A record is complete.

    Truth is the case where every A record is complete. With one file a pair has no order.
    """

    pairs: pd.DataFrame
    """Columns a_id, b_id, match (bool) and origin (queue, sample or import); one row for each pair."""
    complete: pd.Index
    """The A ids that have all their partners listed, which may be none."""

    @classmethod
    def of(
        cls, pairs: Iterable[tuple[str, str, bool]] = (), complete: Iterable[str] = (), origin: str = "import"
    ) -> Self:
        table = pd.DataFrame(list(pairs), columns=["a_id", "b_id", "match"]).assign(origin=origin)
        types = {"a_id": "str", "b_id": "str", "match": "bool", "origin": "str"}
        return cls(table.astype(types), pd.Index(list(complete), dtype="str").unique())

    @property
    def a_ids(self) -> pd.Index:
        """Every A record of which anything is known."""
        return self.complete.append(pd.Index(self.pairs["a_id"])).unique()

    @property
    def matches(self) -> pd.DataFrame:
        return self.pairs.loc[self.pairs["match"], ["a_id", "b_id"]]

    def __len__(self) -> int:
        """The number of labelled A records."""
        return len(self.a_ids)

    def as_table(self) -> pd.DataFrame:
        """As a file of labels has them. A row without a B id says that its A record has all its partners listed."""
        pairs = self.pairs[["a_id", "b_id"]].assign(label=self.pairs["match"].astype(int))
        return pd.concat([pairs, pd.DataFrame({"a_id": self.complete}).assign(b_id="", label=0)], ignore_index=True)

    def only(self, a_ids: Iterable[str]) -> Self:
        """The labels of these A records."""
        keep = pd.Index(a_ids, dtype="str")
        pairs = self.pairs[self.pairs["a_id"].isin(keep)].reset_index(drop=True)
        return type(self)(pairs, self.complete[self.complete.isin(keep)])
