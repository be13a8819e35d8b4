"""Single records against a table, from Python."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import pandas as pd

from erl_core.api.given import AnyTable, ArrowStream, as_model, as_table
from erl_core.domain.lookup import Candidate
from erl_core.workflows.lookup.standalone import build_finder, load_finder, look_up, save_finder

_TYPES = {"probability": "float64", "reasons": "object", "record": "object", "query": "int64"}
"""The columns of a lookup's result that are not text."""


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
        return (
            pd.DataFrame(table)
            if best
            else pd.DataFrame(table).astype({name: _TYPES.get(name, "str") for name in table})
        )

    def save(self, folder: Path | str) -> None:
        """Save the index in a new folder, with its model and the table's records."""
        save_finder(self._finder, Path(folder))

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        """Open a saved index. Its files are mapped into memory, so its size plays no part."""
        index = cls.__new__(cls)
        index._finder = load_finder(Path(folder))
        return index
