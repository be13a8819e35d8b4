"""Single records against a table, from Python."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

from erl_core.api.given import AnyTable, ArrowStream, as_model, as_table
from erl_core.domain.lookup import Candidate
from erl_core.workflows.lookup.standalone import build_finder, load_finder, look_up, save_finder

_TYPES = {"probability": np.float64, "reasons": object, "record": object, "query": np.int64}
"""The columns of a lookup's result that are not text."""
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


class Index:
    """A table, laid out so that single records can be looked up in it with a saved model. Threads may share it."""

    def __init__(self, table: AnyTable, model: Path | str, *, id: str | Sequence[str] | None = None) -> None:
        """The table takes the place of the model's file B, or of its only file. `id` names its id columns."""
        self._finder = build_finder(as_table(table, "table"), as_model(model), id)

    def lookup(
        self, record: Mapping[str, Any] | Iterable[Mapping[str, Any]] | pd.DataFrame | ArrowStream, n: int = 5
    ) -> pd.DataFrame:
        """The n best candidates, best first. A column that the record lacks is blank, unless it has an unknown key.

        Given a list of records or a table, the result also has `query`, the position of each row's record.
        """
        if isinstance(record, ArrowStream) and not isinstance(record, pd.DataFrame | pd.Series):
            record = as_table(record, "record")
        is_one = isinstance(record, Mapping | pd.Series | str) or hasattr(record, "_asdict")
        several = isinstance(record, Iterable) and not is_one
        given: Any = record.to_dict("records") if isinstance(record, pd.DataFrame) else record if several else [record]
        found = look_up(self._finder, given, n)
        best = [one for answer in found for one in answer.candidates]
        table = {column.name: [getattr(one, column.name) for one in best] for column in fields(Candidate)}
        table["reasons"] = [[vars(reason) for reason in one.reasons] for one in best]
        if several:
            table["query"] = [place for place, answer in enumerate(found) for _ in answer.candidates]
        return _frame(table, len(best))

    def save(self, folder: Path | str) -> None:
        """Save the index in a new folder, with its model and the table's records."""
        save_finder(self._finder, Path(folder))

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        """Open a saved index. Its files are mapped into memory, so its size plays no part."""
        index = cls.__new__(cls)
        index._finder = load_finder(Path(folder))
        return index


def _frame(table: dict[str, list[Any]], size: int) -> pd.DataFrame:
    """The usual constructor looks for each column's type, which takes a twentieth of a lookup's time."""

    def block(name: str, cells: list[Any]) -> Any:
        if name in _TYPES:
            return np.fromiter(cells, _TYPES[name], size).reshape(1, size)
        return pd.arrays.ArrowStringArray(pa.array(cells, pa.large_string()), dtype=_TEXT)

    blocks = [(block(*column), np.array([place])) for place, column in enumerate(table.items())]
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(size), _header(*table).view())


@cache
def _header(*names: str) -> pd.Index:
    return pd.Index(names)
