"""Files that name records by their source and id, or by their id alone: entities, clusters and labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.sources import ID, IN_KEY, KEY, SOURCE
from erl_core.intake.formats.layout import Table
from erl_core.intake.formats.reading import Data, read_table
from erl_core.intake.formats.writing import unguard
from erl_core.intake.headers import beside
from erl_core.intake.ids import joined_ids, record_ids

LABEL_COLUMNS = ["a_source", "a_id", "b_source", "b_id"]


def leading(table: Table, *ways: Sequence[str]) -> Sequence[str] | None:
    """The first of these sets of columns to be whole, from the left. Carried columns come later, under any name."""
    columns = list(table.cells.columns)
    whole = [way for way in ways if {*way} <= {*columns}]
    return min(whole, key=lambda way: max(map(columns.index, way)), default=None)


def lists_entities(table: Table) -> bool:
    return table.cells.shape[1] > 2 and leading(table, KEY, ("a_id", "b_id")) == KEY


def read_entities(data: Data) -> pd.Series:
    return entities_in(read_table(data))


def entities_in(table: Table) -> pd.Series:
    """Each record's entity, which is in the column entity_id or else in the first beside source and id."""
    if not lists_entities(table):
        raise InputError(f"{table.name} needs the columns source, id and entity_id, as erlink unify writes them.")
    name = "entity_id" if "entity_id" in table.cells else next(name for name in table.cells if name not in KEY)
    return _by_record(table, KEY, name)


def read_clusters(data: Data) -> pd.Series:
    """Each record's cluster, from a result of dedupe."""
    table = read_table(data)
    if not {ID, "cluster_id"} <= {*table.cells}:
        raise InputError(f"{table.name} needs the columns id and cluster_id, as erlink dedupe writes them.")
    if "surviving_id" in table.cells.columns[:2]:
        raise InputError(f"{table.name} holds merged records. Give the clusters, which have a row for every record.")
    return _by_record(table, (ID,), "cluster_id")


def _by_record(table: Table, key: tuple[str, ...], name: str) -> pd.Series:
    cells, rows = table.cells[[*key, name]].apply(unguard), np.asarray(table.rows)
    groups = cells[name].str.strip().set_axis(record_ids(table.name, cells, key, rows, rows))
    return groups.where(groups != "", groups.index.to_series())


def pairs_in(entities: pd.Series) -> pd.DataFrame:
    """Each record beside the first of its entity, which is enough to say who belongs together."""
    records = entities.index.to_series()
    first = records.groupby(entities.array).transform("first")
    return pd.DataFrame({"a_id": records.array, "b_id": first.where(first != records, "").array})


def as_entities(clusters: pd.DataFrame) -> pd.DataFrame:
    """Clusters of the table of all records, with each id taken apart into its source and its own."""
    ends = {name: clusters["id"].str.replace(f"(?s){IN_KEY}", rf"\{n}", regex=True) for n, name in enumerate(KEY, 1)}
    table = pd.DataFrame({name: ends[name].str.replace(r"\\(.)", r"\1", regex=True) for name in (SOURCE, ID)})
    table["entity_id"] = clusters["cluster_id"]
    return with_columns(table, clusters.drop(columns=["id", "cluster_id"]))


def with_columns(table: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """With further columns, which give way to ours."""
    return table.join(values.set_axis(beside(table, list(values)), axis=1))


def with_keys(data: Data, name: str | None = None) -> tuple[str, Data]:
    """A file's name, and its labels or truth as pairs of source|id, in whichever of the three ways it gives them."""
    table = read_table(data, name=name)
    if lists_entities(table):
        return table.name, pairs_in(entities_in(table))
    if not {*LABEL_COLUMNS} <= {*table.cells.columns}:
        if len(first := table.cells.iloc[:, 0]) and not first.str.contains("|", regex=False).any():
            raise InputError(
                f"{table.name} does not say which source each record is from. Give it the columns "
                f"{', '.join(LABEL_COLUMNS)}, or write each id with its source, as in patients|17."
            )
        return table.name, data
    cells = table.cells
    parts = [unguard(cells[column]).str.strip() for column in LABEL_COLUMNS]
    keys = {"a_id": joined_ids(parts[:2]), "b_id": joined_ids(parts[2:]).where(parts[3] != "", "")}
    return table.name, pd.DataFrame(keys).join(cells.drop(columns=LABEL_COLUMNS))
