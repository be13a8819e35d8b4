"""The tables that a command or a function is given: files, databases' tables, DataFrames and Series."""

import json
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.threads import both
from erl_core.intake.databases.addresses import address_of, short_name
from erl_core.intake.formats.reading import Data
from erl_core.intake.records import load_records

Frame = pd.DataFrame | pd.Series
_WORTH_A_THREAD = 1_000_000


class FileStamp(NamedTuple):
    """Shows whether a file is still as it was read."""

    path: Path
    size: int
    changed: int

    @classmethod
    def of(cls, data: Data | None) -> "FileStamp | None":
        if data is None or isinstance(data, Frame) or address_of(data) or not (path := Path(data)).is_file():
            return None
        return cls(path.absolute(), path.stat().st_size, path.stat().st_mtime_ns)


def name_of(data: Data, otherwise: str) -> str:
    """For messages."""
    return otherwise if isinstance(data, Frame) else short_name(data)


def load_table(data: Data, source: Source, table: str) -> Records:
    """An index without a name goes by "index", as it does in pandas."""
    if isinstance(data, Frame) and source.id == ("index",) and data.index.names == [None]:
        data = data.rename_axis("index")
    return load_records(data, source, name_of(data, table))


def load_tables(a: Data, b: Data | None, settings: Settings) -> tuple[Records, Records | None]:
    """Two large files are read side by side. A database is not, since Ctrl-C could not stop its query in a thread."""
    left = partial(load_table, a, settings.a, "Table A")
    if b is None:
        return left(), None
    right = partial(load_table, b, settings.b, "Table B")
    are_large = all(stamp and stamp.size > _WORTH_A_THREAD for stamp in map(FileStamp.of, (a, b)))
    return both(left, right) if are_large else (left(), right())


def table_notes(data: Data | None, source: Source, records: Records, keyword: str = "id") -> tuple[str, ...]:
    """The records' own, and one for an index that may have been meant as the id. `keyword` is how to ask for that."""
    if not isinstance(data, Frame) or source.id is not None or records.id_columns:
        return records.notes
    names = [str(name) for name in data.index.names if name is not None]
    if not names and (data.index.nlevels > 1 or data.index.equals(pd.RangeIndex(len(data)))):
        return records.notes
    choice = json.dumps(names if len(names) > 1 else (names or ["index"])[0], ensure_ascii=False)
    cure = f"To use the index, give {keyword}={choice}."
    return (*records.notes, f"The ids of {records.name} are row numbers, counted from 1, and not its index. {cure}")
