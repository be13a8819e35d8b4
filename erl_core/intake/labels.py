"""Files of labels and of truth."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.intake.formats.layout import Table
from erl_core.intake.formats.reading import Data, read_table
from erl_core.intake.formats.writing import unguard

_ANSWERS = dict.fromkeys(("1", "1.0", "true", "yes"), True) | dict.fromkeys(("0", "0.0", "false", "no"), False)


def read_labels(
    data: Data, a_ids: pd.Index | None, b_ids: pd.Index | None, *, truth: bool = False, name: str | None = None
) -> Labels:
    """Labels whose first two columns are an A id and a B id. Ids are checked against those given; None checks none.

    Without a `label` column each listed A record has all its partners listed. In truth, every A record has.
    """
    table = _with_first_row(data, read_table(data, name=name), a_ids)
    name, cells = table.name, table.cells
    answers = next((column for column in cells.columns if column.casefold() == "label"), None)
    columns = [column for column in cells.columns if column != answers][:2]
    if len(columns) < 2:
        raise InputError(f"{name} needs two columns: the id in file A, then the id of its partner in file B.")
    if cells.empty and not truth:
        raise InputError(f"{name} has a header but no labels. Add a row for each pair of ids.")
    a, b = (unguard(cells[column]).str.strip() for column in columns)
    if (
        a_ids is not None
        and b_ids is not None
        and not _known(a, a_ids).all()
        and (_known(a, b_ids) & _known(b, a_ids)).all()
    ):
        raise InputError(f"{name} has the ids of file B in its first column. Put those of file A first.")
    _refuse(table, a == "", "the id in the first column is blank. Fill it in, or remove the row")
    for side, given, known in (("A", a, a_ids), ("B", b, b_ids)):
        if known is not None and (unknown := (given != "") & ~_known(given, known)).any():
            problem = f"“{given[unknown].iloc[0]}” is not an id in file {side} (rows like this: {unknown.sum():,})"
            _refuse(table, unknown, f"{problem}. Check the id columns, and that the labels belong to these files")
    pairs = pd.DataFrame({"a_id": a, "b_id": b, "match": True, "origin": "import"})
    complete = a
    if answers is not None:
        match = cells[answers].str.strip().str.lower().map(_ANSWERS)
        _refuse(table, match.isna(), "the label is neither 1 nor 0. Write 1 for a match and 0 for none")
        pairs["match"] = match.astype(bool)
        _refuse(table, pairs["match"] & (b == ""), "a match has no id from file B. Fill it in, or write 0")
        clash = pairs.duplicated(["a_id", "b_id"]) & ~pairs.duplicated()
        _refuse(table, clash, "this pair is labelled both 1 and 0. Keep one of the two rows")
        complete = a[b == ""]
    pairs = pairs[b != ""].drop_duplicates().reset_index(drop=True)
    return Labels(pairs, a_ids if truth and a_ids is not None else pd.Index(complete.array).unique())


def _with_first_row(data: Data, table: Table, a_ids: pd.Index | None) -> Table:
    """A list of pairs often has no header, which shows when its first row holds ids."""
    if table.read.header_row and a_ids is not None and (a_ids == table.cells.columns[0]).any():
        return read_table(data, table.read.but(header_row=table.read.header_row - 1, names=_names(table)), table.name)
    return table


def _names(table: Table) -> tuple[str, ...]:
    columns = table.cells.columns
    labelled = len(columns) == 3 and columns[2].casefold() in _ANSWERS
    return ("a_id", "b_id", "label") if labelled else tuple(f"column {i + 1}" for i in range(len(columns)))


def _known(given: pd.Series, ids: pd.Index) -> pd.Series:
    """`isin`, which in pandas walks all the ids in Python."""
    found = pc.is_in(pa.array(given, pa.large_string()), pa.array(ids, pa.large_string()))
    return pd.Series(found.to_numpy(zero_copy_only=False), given.index)


def _refuse(table: Table, wrong: pd.Series, problem: str) -> None:
    if wrong.any():
        raise InputError(f"{table.name}, row {table.rows[wrong.to_numpy().argmax()]}: {problem}.")
