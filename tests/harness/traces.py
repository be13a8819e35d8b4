"""A search for planted values in every byte under a folder, with whatever is compressed unpacked."""

import io
import shutil
import tempfile
import zipfile
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from erl_core.workspace.core.store.workspace import DATABASE

_ENCODINGS = ("utf-8", "utf-16-le", "utf-32-le")
_HEADERS, _BLOCK = 3 * 4096, 262_144


def traces(folder, values):
    """The files that hold any of the values, in any letter case, each with those values. A name counts too.

    The live rows of a database are read. Its deleted ones may be compressed: `room_for_old_rows` accounts for those.
    """
    found = {}
    for path in sorted(Path(folder).rglob("*")):
        name = path.relative_to(folder).as_posix()
        parts = [name.encode(), *(_contents(path) if path.is_file() else ())]
        text = b"\n".join(parts).lower()
        if held := [one for one in values if any(one.lower().encode(encoding) in text for encoding in _ENCODINGS)]:
            found[name] = held
    return found


def room_for_old_rows(workspace):
    """Where a workspace's database could hold deleted rows in compressed form, which no search would recognise."""
    file, log = Path(workspace) / DATABASE, Path(workspace) / f"{DATABASE}.wal"
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect(shutil.copy(file, scratch), read_only=True) as copy:
        [(blocks, free)] = copy.sql("SELECT total_blocks, free_blocks FROM pragma_database_size()").fetchall()
        room = {"free blocks": free, "blocks past the end": (file.stat().st_size - _HEADERS) // _BLOCK - blocks}
        for table, stored in copy.sql("SELECT table_name, estimated_size FROM duckdb_tables()").fetchall():
            room[f"dead rows of {table}"] = stored - len(copy.table(table))
    room["log"] = log.stat().st_size if log.exists() else 0
    return {place: size for place, size in room.items() if size}


def _contents(path):
    data = path.read_bytes()
    yield from _unpacked(data)
    if data[8:12] == b"DUCK":
        with tempfile.TemporaryDirectory() as scratch:
            for file in path.parent.glob(f"{path.name}*"):
                shutil.copy(file, scratch)
            with duckdb.connect(Path(scratch) / path.name) as copy:
                for (table,) in copy.sql("SELECT table_name FROM duckdb_tables()").fetchall():
                    yield str(copy.table(table).fetchall()).encode()


def _unpacked(data):
    yield data
    if data.startswith(b"PK\x03\x04"):  # Also npz and xlsx.
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from _unpacked(archive.read(name))
    elif data.startswith(b"PAR1"):
        yield str(pq.read_table(pa.BufferReader(data)).to_pydict()).encode()
    elif data.startswith(b"ARROW1"):
        yield str(pa.ipc.open_file(data).read_all().to_pydict()).encode()
