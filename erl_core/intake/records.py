"""From a file to its records: read, prepare, identify."""

import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.files import ReadOptions, Source
from erl_core.intake.doubts import encoding_doubts, header_doubts, header_is_record, row_doubts
from erl_core.intake.formats.layout import Table
from erl_core.intake.formats.reading import Data, read_table
from erl_core.intake.ids import find_id, record_ids
from erl_core.intake.prepare import prepare


def load_records(data: Data, source: Source | None = None, name: str | None = None) -> Records:
    source = source or Source()
    records = make_records(read_source(data, source.read, name), source)
    pa.default_memory_pool().release_unused()  # NumPy, which does the work that follows, cannot use Arrow's spare room.
    return records


def read_source(data: Data, read: ReadOptions, name: str | None = None) -> Table:
    """The table of a file of records, which may have no header."""
    table = read_table(data, read, name)
    if read.header_row is None and table.read.header_row == 1 and header_is_record(table):
        return read_table(data, read.but(header_row=0), name)
    return table


def make_records(table: Table, source: Source) -> Records:
    if table.cells.empty:
        raise InputError(f"{table.name} has a header but no records. Choose a file with at least one record.")
    values = prepare(table, source.prepare)
    kept = values.index.to_numpy()
    original = table.cells if len(kept) == len(table.cells) else table.cells.iloc[kept].reset_index(drop=True)
    values = values.reset_index(drop=True)
    columns = (table.key or find_id(values)) if source.id is None else source.id
    # Row numbers count the records before any filter, so that a filter never renames one.
    ids = record_ids(table.name, values, columns, table.rows[kept], kept + 1)
    doubts = (*encoding_doubts(table, source.read), *header_doubts(table, source.read))
    doubts += (*row_doubts(table.name, values, table.rows[kept]),)
    return Records(table.name, ids, values, original, columns, table.read, table.format, table.sheets, doubts)
