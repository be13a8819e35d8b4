"""A standard spelling for each distinct value of a column. Those of an earlier mapping are kept."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.settings.files import ReadOptions, Source
from erl_core.domain.stages import Progress, Rows, silent
from erl_core.intake.formats.reading import Data
from erl_core.intake.headers import require_columns
from erl_core.intake.mappings import count_values, largest_first, read_mapping
from erl_core.intake.values.columns import column_of
from erl_core.workflows.given_tables import load_table
from erl_core.workflows.standardising.grouping import group_values


@dataclass(frozen=True, eq=False)
class Standardised:
    records: Records
    table: pd.DataFrame
    """value, rows and standard, the largest group first. After an earlier mapping, also whether the value is `new`."""
    notes: tuple[str, ...]


def standardise_file(
    data: Data, column: str, previous: Data | None = None, read: ReadOptions | None = None, progress: Progress = silent
) -> Standardised:
    """Ids play no part, so the file's may be blank or repeated."""
    earlier = None if previous is None else read_mapping(previous)
    records = load_table(data, Source(id=(), read=read or ReadOptions()), "The table")
    done = standardise_column(records, column, earlier, progress)
    return replace(done, notes=(*records.notes, *done.notes))


def standardise_column(
    records: Records, column: str, earlier: pd.DataFrame | None = None, progress: Progress = silent
) -> Standardised:
    """The values of an `earlier` mapping keep their standard. Those that this file lacks stay too, with 0 rows."""
    require_columns(records.name, records.values.columns, [column], "to standardise")
    counts = count_values(records.values[column], records.name)
    known = pd.DataFrame({"value": [], "standard": []}, dtype="str").assign(rows=0) if earlier is None else earlier
    # A standard that was typed in may turn up as a value.
    typed = known["standard"][(known["standard"] != "") & ~known["standard"].isin(known["value"])].unique()
    settled = pd.concat([known.set_index("value")["standard"], pd.Series(typed, typed, dtype="str")])
    weights = counts.add(known.set_index("value")["rows"], fill_value=0)
    weights = weights.reindex(weights.index.union(settled.index).sort_values(), fill_value=0).clip(lower=1)
    values, rows = pd.Series(weights.index, dtype="str"), weights.to_numpy(np.int64)
    standard = values.map(settled).astype("str")
    if standard.isna().any():
        steps = group_values(values, rows, column_of(records, column).kind, progress)
        for _, groups in steps.items():
            votes = pd.DataFrame({"group": groups, "standard": standard, "rows": rows}).dropna()
            votes = votes.groupby(["group", "standard"], as_index=False)["rows"].sum()
            won = votes.sort_values("rows", ascending=False, kind="stable").drop_duplicates("group")
            standard = standard.fillna(groups.map(won.set_index("group")["standard"]).astype("str"))
        standard = standard.fillna(_proposed(values, rows, steps))
    table = pd.DataFrame({"value": values, "rows": values.map(counts).fillna(0).astype(np.int64), "standard": standard})
    table["new"] = ~values.isin(known["value"])
    table = largest_first(table[(table["rows"] > 0) | ~table["new"]])
    notes = []
    if blank := len(records) - counts.sum():
        notes.append(f"“{column}” is blank in {blank:,} of the {len(records):,} rows, which have no standard.")
    if earlier is not None and not counts.index.isin(known["value"]).any():
        notes.append(f"The previous mapping has none of the values of “{column}”. Check that it is for this column.")
    return Standardised(records, table.drop(columns="new") if earlier is None else table, tuple(notes))


def _proposed(values: pd.Series, rows: Rows, steps: pd.DataFrame) -> pd.Series:
    """The most frequent spelling of each group, in the column's usual letter case if that form is not rare."""
    tidy = values.str.split().str.join(" ").astype("str")
    table = pd.DataFrame({"group": steps.iloc[:, -1], "text": tidy, "rows": rows})
    case = tidy.str.isupper() * 2 + tidy.str.islower()
    forms = table.groupby(steps["key"])["rows"]
    usual = (case == table["rows"].groupby(case).sum().idxmax()) & (4 * table["rows"] >= forms.transform("max"))
    # Between spellings that are as frequent, a slip shows by having a word that few other values have.
    words = tidy.str.lower().str.split(" ").explode()
    familiar = (
        words.groupby(words.array).transform("size").groupby(level=0).min().groupby(steps["key"]).transform("max")
    )
    table = table.assign(spelling=forms.transform("sum"), familiar=familiar, usual=usual, length=tidy.str.len())
    ranked = table.sort_values(["spelling", "familiar", "usual", "rows", "length"], ascending=False, kind="stable")
    return table["group"].map(ranked.drop_duplicates("group").set_index("group")["text"])
