"""Versions and uploads, written anew with blanks in the erased records' places."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from erl_core.domain.sources import ID, SOURCE, key_of
from erl_core.intake.formats.record_files import write_records
from erl_core.intake.prepare import columns_needed
from erl_core.workspace.core.store.projects import STACK
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.core.store.workspace import new_id
from erl_core.workspace.privacy.store.finding import Found, merged, upload_table
from erl_core.workspace.privacy.store.redaction import any_of


def write_versions(versions: Sequence[Version], records: Collection[Found], staged: Path) -> dict[str, str]:
    """Returns the name of each version's new upload, which keeps the hash of the file that it stands for.

    That is the table as it was read, in Parquet: other sheets, comments and titles may hold the record too.
    """
    rows, renames = merged(one.rows for one in records), merged(one.renames for one in records)
    upload_rows = merged(one.upload_rows for one in records)
    touched = {one.upload for one in versions if one.id in rows or one.id in upload_rows}
    uploads: dict[str, str] = {}
    for version in versions:
        if version.id in rows:
            blanked = _write_version(version, versions, records, rows[version.id], renames[version.id], staged)
            if version.source_name == STACK:
                uploads[version.id] = _write_upload(version, blanked, staged)
        if version.upload in touched and version.id not in uploads:
            reading = version.upload, version.source_name, version.source.read
            alike = [one for one in versions if (one.upload, one.source_name, one.source.read) == reading]
            held = {row: marker for one in alike for row, marker in upload_rows.get(one.id, {}).items()}
            cells = upload_table(version).cells
            # A row without any value would not be read, and every later row number would shift.
            marked = _marked(version, versions) & set(cells.columns) or {cells.columns[0]}
            name = _write_upload(version, _blanked(cells, held, marked), staged)
            uploads |= {one.id: name for one in alike}
    return uploads


def _write_version(
    version: Version,
    versions: Sequence[Version],
    records: Collection[Found],
    rows: Mapping[int, str],
    renames: Mapping[str, str],
    staged: Path,
) -> pd.DataFrame:
    before = version.load()
    if version.source_name == STACK:
        values = original = _blanked(before.values, rows, ()).assign(**{SOURCE: before.values[SOURCE]})
        own_ids = {
            key_of(one.source, new): new for one in records for ids in one.renames.values() for new in ids.values()
        }
        values.loc[list(rows), ID] = [own_ids[renames[before.ids[row]]] for row in rows]
    else:
        marked = _marked(version, versions)
        values, original = (_blanked(table, rows, marked) for table in (before.values, before.original))
    ids = pd.Series(before.ids.array, copy=True)
    ids.iloc[list(rows)] = [renames[before.ids[row]] for row in rows]
    quoted = any_of(value for one in records for value in one.values)
    doubts = tuple(doubt for doubt in version.layout.doubts if not quoted.search(doubt.note))
    after = replace(before, ids=pd.Index(ids.array), values=values, original=original, doubts=doubts)
    write_records(after, staged / "versions" / version.id)
    return values


def _marked(version: Version, versions: Sequence[Version]) -> set[str]:
    """The columns from which the ids of a source come, or ever came."""
    marked: set[str] = set()
    for one in versions:
        if one.source_name == version.source_name:
            marked |= set(one.layout.id_columns)
            for step in one.source.prepare[::-1]:
                into = getattr(step, "into", ())
                if marked & ({into} if isinstance(into, str) else set(into)):
                    marked |= set(columns_needed(step))
    return marked


def _blanked(table: pd.DataFrame, rows: Mapping[int, str], marked: Collection[str]) -> pd.DataFrame:
    table = table.copy()
    for place, name in enumerate(table.columns):
        table.iloc[list(rows), place] = list(rows.values()) if rows and name in marked else ""
    return table


def _write_upload(version: Version, cells: pd.DataFrame, staged: Path) -> str:
    try:
        metadata = pq.read_schema(version.upload).metadata or {}
    except pa.ArrowInvalid:
        metadata = {}
    own = {key: value for key, value in metadata.items() if key.startswith(b"erlink")}
    (staged / "uploads").mkdir(exist_ok=True, parents=True)
    name = f"{version.sha256}.{new_id()[:10]}"
    table = pa.Table.from_pandas(cells, preserve_index=False)
    pq.write_table(table.replace_schema_metadata(own), staged / "uploads" / name)
    return name
