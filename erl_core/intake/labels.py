"""Files of labels and of truth."""

import numpy as np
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
    name, labels = read_label_rows(data, a_ids, b_ids, truth=truth, name=name)
    # Here a record that is listed both with a partner and with none has that partner.
    pairs = labels.pairs[~labels.pairs["implied"]].drop_duplicates(["a_id", "b_id", "match"])
    if len(clash := pairs["row"][pairs.duplicated(["a_id", "b_id"])]):
        raise InputError(f"{name}, row {clash.iloc[0]}: this pair is labelled both 1 and 0. Keep one of the two rows.")
    pairs = pairs.drop(columns=["row", "implied"]).reset_index(drop=True)
    return Labels(pairs, a_ids if truth and a_ids is not None else labels.complete)


def read_label_rows(
    data: Data,
    a_ids: pd.Index | None,
    b_ids: pd.Index | None,
    *,
    one_file: bool = False,
    truth: bool = False,
    name: str | None = None,
) -> tuple[str, Labels]:
    """The file's name, and all that it says, even against itself. Each pair also has its `row`.

    A row that says "no partner" denies each partner that another row gives the record. Such a pair is `implied`.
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
    pairs = pd.DataFrame({"a_id": a, "b_id": b, "match": True, "origin": "import", "row": np.asarray(table.rows)})
    complete, denials = a, pairs[:0]
    if answers is not None:
        match = cells[answers].str.strip().str.lower().map(_ANSWERS)
        _refuse(table, match.isna(), "the label is neither 1 nor 0. Write 1 for a match and 0 for none")
        pairs["match"] = match.astype(bool)
        _refuse(table, pairs["match"] & (b == ""), "a match has no id from file B. Fill it in, or write 0")
        complete = a[b == ""]
    elif (b == "").any():
        partners = pairs.loc[(b != "") & ((a != b) | (not one_file)), ["a_id", "b_id"]]
        if one_file:
            partners = pd.concat([partners, partners.rename(columns={"a_id": "b_id", "b_id": "a_id"})])
        denials = pairs[b == ""].drop(columns="b_id").merge(partners.drop_duplicates()).assign(match=False)
    pairs = pairs[(b != "") & ((a != b) | (not one_file))]
    pairs = pd.concat([pairs.assign(implied=False), denials.assign(implied=True)], ignore_index=True)
    return name, Labels(pairs, pd.Index(complete.array).unique())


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
