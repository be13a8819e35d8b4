"""A table of outcomes, read as plain arrays."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from erl_core.domain.stages import Arrays, Rows
from erl_core.domain.threads import in_threads

FEW = 1_000
"""Of a table with no more rows, all columns are taken out in one step, and all rows are worked on together."""

ByRow = TypeVar("ByRow")


class Outcomes:
    """Some rows of a table. Each column is taken out once, since on a few pairs pandas costs more than the sums."""

    _rows: Any

    def __init__(self, table: "Table | Arrays", rows: Rows | slice = slice(None)) -> None:
        self._names: dict[str, None] = table._names if isinstance(table, Outcomes) else dict.fromkeys(table)
        self._arrays, self._derived = dict[str, np.ndarray](), dict[Callable[[Outcomes], Any], Any]()
        size = len(next(iter(table.values()), ())) if isinstance(table, dict) else len(table)
        self._size = len(range(size)[rows] if isinstance(rows, slice) else rows)
        source: Table | Arrays = table
        self._whole: Outcomes | None = None
        """A small table, of which these are some rows."""
        if isinstance(table, Outcomes) and table._whole is not None:
            self._whole, rows = table._whole, table._rows[rows]
        elif isinstance(table, Outcomes) and size <= FEW:
            self._whole, rows = table, np.arange(size)[rows]
        elif isinstance(table, Outcomes) and isinstance(table._rows, np.ndarray) and not table._derived:
            source, rows = table._table, table._rows[rows]  # Or it would copy all its rows for the sake of these.
        elif isinstance(table, pd.DataFrame) and size > FEW:
            source = as_arrays(table)
        self._table: Table | Arrays = source if self._whole is None else self._whole
        self._rows = rows
        if isinstance(table, pd.DataFrame) and size <= FEW:
            matrix = table.to_numpy(float)[rows].T
            self._arrays = {
                name: row.astype(kind) for name, row, kind in zip(self, matrix, table.dtypes.tolist(), strict=True)
            }

    def derived(self, work: "Callable[[Outcomes], ByRow]") -> ByRow:
        """The result of work that takes each row alone. For a small table it is done once, and rows are taken of it."""
        if self._whole is not None:
            found: Any = self._whole.derived(work)
            return found if np.array_equal(self._rows, np.arange(len(self._whole))) else found[self._rows]
        if work not in self._derived:
            known = self._table._derived if isinstance(self._table, Outcomes) else {}
            self._derived[work] = known[work][self._rows] if work in known else work(self)
        return self._derived[work]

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


def by_column(work: Callable[[str], np.ndarray], names: Iterable[str]) -> pd.DataFrame:
    """pandas would make a large table on one core, and copy it more than once."""
    names = list(names)
    return pd.DataFrame(dict(zip(names, in_threads(work, names), strict=True)), copy=False)


def as_arrays(table: pd.DataFrame) -> Arrays:
    return {name: table[name].to_numpy() for name in table.columns}
