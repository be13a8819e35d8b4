"""A table of outcomes, read as plain arrays."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd

from erl_core.domain.stages import Rows

FEW = 1_000
"""Of a table with no more rows, all columns are taken out in one step."""


class Outcomes:
    """Some rows of a table. Each column is taken out once, since on a few pairs pandas costs more than the sums."""

    def __init__(self, table: "Table", rows: Rows | slice = slice(None)) -> None:
        self._table, self._rows, self._arrays = table, rows, dict[str, np.ndarray]()
        self._names: dict[str, None] = (
            table._names if isinstance(table, Outcomes) else dict.fromkeys(table.columns.tolist())
        )
        self._size = len(range(len(table))[rows] if isinstance(rows, slice) else rows)
        if isinstance(table, pd.DataFrame) and len(table) <= FEW:
            matrix = table.to_numpy(float)[rows].T
            self._arrays = {
                name: row.astype(kind) for name, row, kind in zip(self, matrix, table.dtypes.tolist(), strict=True)
            }

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            column = self._table[name]
            self._arrays[name] = (column if isinstance(column, np.ndarray) else column.to_numpy())[self._rows]
        return self._arrays[name]

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return self._size


Table: TypeAlias = pd.DataFrame | Outcomes
