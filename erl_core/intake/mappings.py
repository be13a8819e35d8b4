"""The mapping from a column's distinct values to their standard spellings: counted, ordered, read and applied."""

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.intake.entity_files import with_columns
from erl_core.intake.formats.reading import Data, read_table
from erl_core.intake.formats.writing import unguard

MOST_VALUES = 200_000


def count_values(cells: pd.Series, file: str) -> pd.Series:
    """The rows of each value that is not blank."""
    column, counts = cells.name, cells.value_counts()
    counts = counts[counts.index.str.strip() != ""]
    if counts.empty:
        raise InputError(f"In {file}, “{column}” is blank in every row. Choose another column.")
    if len(counts) > MOST_VALUES:
        raise InputError(
            f"“{column}” has {len(counts):,} distinct values, and at most {MOST_VALUES:,} can be standardised. "
            "Use dedupe for a column in which nearly every row differs."
        )
    return counts


def largest_first(table: pd.DataFrame) -> pd.DataFrame:
    sized = table.assign(size=table.groupby("standard")["rows"].transform("sum"))
    ordered = sized.sort_values(["size", "standard", "rows", "value"], ascending=[False, True, False, True])
    return ordered.drop(columns="size").reset_index(drop=True)


def read_mapping(data: Data, name: str | None = None) -> pd.DataFrame:
    """value, rows and standard of a mapping that may have been edited, or written by hand."""
    table = read_table(data, name=name)
    if not {"value", "standard"} <= {*table.cells}:
        raise InputError(f"{table.name} needs the columns value and standard, as erlink standardise writes them.")
    mapping = table.cells[["value", "standard"]].apply(unguard).astype("str")
    rows = pd.to_numeric(table.cells.get("rows", mapping["value"].str[:0]), errors="coerce")
    mapping = mapping.assign(
        standard=mapping["standard"].str.strip(), rows=rows.where(rows.between(0, 1e12), 0).astype("int64")
    )
    mapping = mapping[mapping["value"].str.strip() != ""].drop_duplicates(["value", "standard"])
    if len(twice := mapping["value"][mapping["value"].duplicated()]):
        raise InputError(f"{table.name} gives “{twice.iloc[0]}” more than one standard. Keep one row for each value.")
    return mapping


def with_standard(records: Records, column: str, mapping: pd.DataFrame) -> pd.DataFrame:
    """The file as it was, with COLUMN_standard after the column. One that it had already gives way."""
    standard = records.values[column].map(mapping.set_index("value")["standard"]).astype("str").fillna("")
    table = with_columns(standard.to_frame(f"{column}_standard"), records.original)
    names = list(table)[1:]
    names.insert(names.index(column) + 1 if column in names else len(names), table.columns[0])
    return table[names]
