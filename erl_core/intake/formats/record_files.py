"""Records in a folder, in a form that both SQL and a worker process can read.

records.parquet has the columns row, id and search, then v0, v1, ... for the values and, where preparation changed
anything, o0, o1, ... for the originals. Users' column names stay out of SQL: layout.json holds them, with
the columns' profiles.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from erl_core.domain.records import Doubt, Records
from erl_core.domain.settings.base import Frozen
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.values.profiles import Profile, profile

RECORDS = "records.parquet"


class Layout(Frozen):
    name: str
    columns: tuple[str, ...]
    original_columns: tuple[str, ...]
    prepared: bool
    id_columns: tuple[str, ...]
    read: ReadOptions
    format: str
    sheets: tuple[str, ...]
    profiles: tuple[Profile, ...]
    doubts: tuple[Doubt, ...] = ()

    def stored(self, *, original: bool = False) -> dict[str, str]:
        """Each column's name in the Parquet file, with its name for the user."""
        if original and self.prepared:
            return {f"o{place}": name for place, name in enumerate(self.original_columns)}
        return {f"v{place}": name for place, name in enumerate(self.columns)}


def fold(text: pa.Array) -> pa.Array:
    """Text as it is searched: in lower case and without Latin accents."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKD"), r"[\x{300}-\x{36f}]", "")
    return pc.utf8_lower(text)


def write_records(records: Records, folder: Path) -> None:
    layout = Layout(
        name=records.name,
        columns=tuple(records.values.columns),
        original_columns=tuple(records.original.columns),
        prepared=not records.original.equals(records.values),
        id_columns=records.id_columns,
        read=records.read,
        format=records.format,
        sheets=records.sheets,
        profiles=profile(records),
        doubts=records.doubts,
    )
    sources = {"v": records.values, "o": records.original}
    stored = layout.stored() | layout.stored(original=True)
    cells = {key: pa.array(sources[key[0]][name], pa.large_string()) for key, name in stored.items()}
    ids = pa.array(records.ids, pa.large_string())
    # The id, then the values, with a separator between them, so that a search can be held to some of the columns.
    parts = [fold(pc.replace_substring(part, "\x1f", " ")) for part in [ids, *(cells[key] for key in layout.stored())]]
    search = pc.binary_join_element_wise(*parts, pa.scalar("\x1f", pa.large_string()))
    table = pa.table({"row": np.arange(len(records), dtype=np.int32), "id": ids, "search": search, **cells})
    folder.mkdir(parents=True, exist_ok=True)
    # Small row groups let a look-up by row skip nearly all of the file.
    pq.write_table(table, folder / RECORDS, row_group_size=8192)
    (folder / "layout.json").write_text(layout.model_dump_json(), encoding="utf-8")


@lru_cache(maxsize=256)
def read_layout(folder: Path) -> Layout:
    return Layout.model_validate_json((folder / "layout.json").read_bytes())


def read_records(folder: Path) -> Records:
    layout = read_layout(folder)

    def columns(names: dict[str, str]) -> pd.DataFrame:
        return pq.read_table(folder / RECORDS, columns=list(names)).to_pandas().rename(columns=names)

    values = columns(layout.stored())
    original = columns(layout.stored(original=True)) if layout.prepared else values
    ids = pd.Index(columns({"id": "id"})["id"]).rename(None)
    return Records(layout.name, ids, values, original, layout.id_columns, layout.read, layout.format, layout.sheets)
