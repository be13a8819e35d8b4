"""Which columns identify a record, and the id of each record."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.files import Filter
from erl_core.domain.stages import Rows
from erl_core.intake.doubts import quoted_row
from erl_core.intake.headers import require_columns, words

_CERTAIN = ("id", "recordid", "recid", "uniqueid", "rowid", "uid", "uuid", "guid")
SHARED_WITH_THE_WORLD = {"national", "social", "soc", "tax", "vat", "passport", "email"}
"""Such numbers mean the same in any file, so they are worth more as evidence than as record ids."""
_NUMBERS = {"no", "nr", "num", "number", "ref", "reference", "key"}
_OF_THINGS = {"phone", "telephone", "tel", "mobile", "fax", "house", "part", "model", "serial", "isbn", "of"}
_OF_THINGS |= {"nhs", "ni", "insurance", "security", "licence", "license", "registration", "company", "charity"}
"""With these, a number is a fact about the record or a public key, and so is evidence too."""


class BlankIds(InputError):
    """Rows without an id are often no records at all, but totals, units or notes."""

    def __init__(self, problem: str, cure: str, leave_out: Filter) -> None:
        super().__init__(f"{problem} To leave them out, {leave_out.advice}. {cure}")
        self.without_advice, self.leave_out = f"{problem} {cure}", leave_out


def is_called_id(header: str) -> bool:
    return "".join(words(header)) in _CERTAIN


def find_id(values: pd.DataFrame) -> tuple[str, ...]:
    """The column that is named like a record id, if any. It may still hold repeats, which is then an error."""
    named = {column: words(column) for column in values.columns}
    for certain in _CERTAIN:
        for column, parts in named.items():
            if "".join(parts) == certain:
                return (column,)
    likely = [
        column
        for column, parts in named.items()
        if {"id", "uuid", "guid", "identifier"} & {*parts[:1], *parts[-1:]} and not SHARED_WITH_THE_WORLD & set(parts)
    ]
    distinct = {column: values[column][values[column] != ""].nunique() / len(values) for column in likely}
    best = max(likely, key=distinct.__getitem__, default=None)
    # A household id or a shop id repeats often, and names something other than the record.
    if best is not None and distinct[best] >= (0.5 if best == values.columns[0] else 0.95):
        return (best,)
    if not is_called_number(first := values.columns[0]):
        return ()
    cells = values[first].str.strip()
    return (first,) if cells.is_unique and cells.str.contains(r"\d").all() else ()


def mere_ids(records: Records, one_file: bool) -> tuple[str, ...]:
    """The id columns that are no evidence. A member's number may be some, since another file may hold it too."""
    ids, first = records.id_columns, tuple(records.values.columns[:1])
    may_be_shared = not one_file and ids == first and any(map(is_called_number, ids))
    return () if may_be_shared else ids


def is_called_number(header: str) -> bool:
    """As "Member No" and "Ref" are."""
    parts = words(header)
    return bool(_NUMBERS & {*parts[:1], *parts[-1:]}) and not (SHARED_WITH_THE_WORLD | _OF_THINGS) & set(parts)


def joined_ids(parts: Sequence[pd.Series]) -> pd.Series:
    """The values of several columns as one id. The escapes keep different values apart."""
    ids, *rest = (part.str.replace("\\", "\\\\").str.replace("|", "\\|") for part in parts)
    for part in rest:
        ids = ids + "|" + part
    return ids


def record_ids(name: str, values: pd.DataFrame, columns: tuple[str, ...], rows: Rows, numbers: Rows) -> pd.Index:
    """The ids: `numbers` without id columns, else their values joined with "|". `rows` are for messages."""
    if not columns:
        return pd.Index(pd.array(pa.array(numbers).cast(pa.large_string()), dtype="str"))
    require_columns(name, values.columns, columns, "to use as the id")
    parts = [values[column].str.strip() for column in columns]
    called = " + ".join(f"“{column}”" for column in columns)
    cure = "Give each record its own id, choose other id columns, or use row numbers."
    blanks = [(part == "").to_numpy() for part in parts]
    if (blank := np.logical_and.reduce(blanks)).any():
        problem = f"{name}, row {rows[blank.argmax()]}: the id {called} is blank (rows like this: {blank.sum():,})."
        telling = [column for column, own in zip(columns, blanks, strict=True) if own.sum() == blank.sum()]
        if blank.all() or not telling:
            raise InputError(f"{problem} {cure}")
        problem += f" It holds {quoted_row(values.iloc[blank.argmax()])}. Such rows may be totals, units or notes."
        raise BlankIds(
            problem, f"If they are records: {cure[0].lower()}{cure[1:]}", Filter(column=telling[0], test="is filled")
        )
    ids = joined_ids(parts) if parts[1:] else parts[0]
    if len(ids.unique()) < len(ids):
        second = ids.duplicated().to_numpy().argmax()
        first = (ids == ids.iloc[second]).to_numpy().argmax()
        raise InputError(f"{name}, row {rows[second]}: the id {called} repeats that of row {rows[first]}. {cure}")
    return pd.Index(ids.array)
