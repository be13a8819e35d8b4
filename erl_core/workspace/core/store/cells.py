"""A few records at a time, in well under a millisecond: what a review card needs, and a query cannot give."""

import bisect
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from erl_core.workspace.core.store.versions import Version


def cells_at(version: Version, rows: Iterable[int]) -> list[dict[str, str]]:
    """The records at these rows, in this order, under the file's own column names."""
    names, starts = version.layout.stored(), _starts(version.records)
    records = []
    for row in rows:
        group = bisect.bisect(starts, row) - 1
        [cells] = _row_group(version.records, group, tuple(names)).slice(row - starts[group], 1).to_pylist()
        records.append({name: cells[stored] for stored, name in names.items()})
    return records


@lru_cache(maxsize=64)
def _starts(file: Path) -> list[int]:
    metadata = pq.read_metadata(file)
    return [0, *accumulate(metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))]


@lru_cache(maxsize=32)
def _row_group(file: Path, group: int, columns: tuple[str, ...]) -> pa.Table:
    with pq.ParquetFile(file) as parquet:
        return parquet.read_row_group(group, columns=list(columns), use_threads=False)
