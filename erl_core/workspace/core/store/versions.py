"""Versions: the bytes that were uploaded, and the records that were read from them."""

import hashlib
import re
import shutil
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import pandas as pd
import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.records import Doubt, Records
from erl_core.domain.settings.fields import Side
from erl_core.domain.settings.files import Source
from erl_core.intake.formats.record_files import RECORDS, Layout, fold, read_layout, read_records, write_records
from erl_core.workspace.core.store.erasures import erased_among
from erl_core.workspace.core.store.frames import frame
from erl_core.workspace.core.store.projects import change_settings, get_project
from erl_core.workspace.core.store.workspace import Row, Workspace, new_id


@dataclass(frozen=True)
class Version:
    """One upload, read in one way. Reading the same bytes in another way makes another version."""

    id: str
    project_id: str
    source_name: str
    number: int
    name: str
    source: Source
    """How it was read and prepared."""
    size: int
    """The number of records."""
    created_by: str
    created_at: datetime
    upload: Path
    folder: Path
    numbering: str
    """Differs from that of the version before it if the same ids seem to name other records."""

    @property
    def side(self) -> Side:
        """Its end of a run's pairs, for a version that is linked as it stands."""
        return "b" if self.source_name == "b" else "a"

    @property
    def sha256(self) -> str:
        return self.upload.stem

    @property
    def records(self) -> Path:
        """The Parquet file, for `read_parquet($records)`."""
        return self.folder / RECORDS

    @property
    def layout(self) -> Layout:
        return read_layout(self.folder)

    def ids(self) -> pd.Index:
        return pd.Index(pd.read_parquet(self.records, columns=["id"])["id"]).rename(None)

    def column(self, name: str) -> pd.Series:
        stored = f"v{self.layout.columns.index(name)}"
        return pd.read_parquet(self.records, columns=[stored])[stored]

    def load(self) -> Records:
        """The whole file. Screens use `fetch_records` and `search_records` instead."""
        return read_records(self.folder)


class OnFiles(Protocol):
    """A project, a run, a truth or an audit."""

    @property
    def a_version(self) -> str | None: ...

    @property
    def b_version(self) -> str | None: ...


@lru_cache(maxsize=2)
def loaded_records(version: Version) -> Records:
    """The whole file, for the few views that need it. The last two stay in memory."""
    return version.load()


def save_upload(ws: Workspace, project_id: str, name: str, data: bytes | Path) -> Path:
    """Keep a file's bytes under their hash. Of the user's name for it, only a plain extension reaches the disk."""
    extension = re.search(r"\.[a-z0-9]{1,10}\Z", name.lower())
    with ws.scratch() as scratch:
        copy = scratch / "upload"
        if isinstance(data, Path):
            shutil.copyfile(data, copy)
        else:
            copy.write_bytes(data)
        with copy.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        target = ws.folder(project_id) / "uploads" / f"{digest}{extension[0] if extension else ''}"
        ws.place(copy, target)
    return target


def store_version(
    ws: Workspace,
    project_id: str,
    source_name: str,
    upload: Path,
    records: Records,
    source: Source,
    user: str,
    added: Collection[str] = (),
    numbering: str = "",
) -> Version:
    """Store the records read from a saved upload. Nothing uses them yet. Those `added` came by lookup.

    A file that is the same as the source's last one, and is read in the same way, is that version.
    """
    for last in _last_versions(ws, project_id, source_name):
        listed = {row["record_id"] for row in ws.rows("additions.added_records", version_id=last.id)}
        if (last.numbering, listed) == (numbering, set(added)) and _is_unchanged(last, upload, records, source):
            if all(version.upload != upload for version in all_versions(ws, project_id)):
                upload.unlink(missing_ok=True)  # The same bytes, under another extension.
            return last
    version_id, records = new_id(), _with_erased_pointed_out(ws, project_id, source_name, records)
    with ws.scratch() as scratch:
        write_records(records, scratch / "version")
        ws.place(scratch / "version", ws.folder(project_id) / "versions" / version_id)
    with ws.transaction():
        ws.run(
            "versions.add",
            id=version_id,
            project_id=project_id,
            source_name=source_name,
            name=records.name,
            upload_name=upload.name,
            source=source.model_dump_json(),
            size=len(records),
            user=user,
            added=list(added),
            numbering=numbering,
        )
        return get_version(ws, project_id, version_id)


def add_version(
    ws: Workspace, project_id: str, source_name: str, upload: Path, records: Records, source: Source, user: str
) -> Version:
    """Store records, and make them their source's file for the next Link."""
    return use_version(ws, project_id, store_version(ws, project_id, source_name, upload, records, source, user).id)


def use_version(ws: Workspace, project_id: str, version_id: str) -> Version:
    """Make a version the one that the next Link uses."""
    version = get_version(ws, project_id, version_id)
    with ws.transaction():
        ws.run("sources.set_version", project_id=project_id, name=version.source_name, version_id=version_id)
        if any(source.name == version.source_name for source in get_project(ws, project_id).linked):
            change_settings(ws, project_id, **{version.side: version.source})
    return version


def get_version(ws: Workspace, project_id: str, version_id: str | None) -> Version:
    if row := ws.one("versions.get", id=version_id, project_id=project_id):
        return _version(ws, row)
    raise InputError("The project lacks a file. Upload it on the Data screen.")


def versions_of(ws: Workspace, project_id: str, on: OnFiles) -> tuple[Version, Version]:
    """Those at the two ends of its pairs, which may be the same."""
    return get_version(ws, project_id, on.a_version), get_version(ws, project_id, on.b_version)


def all_versions(ws: Workspace, project_id: str) -> list[Version]:
    """Source by source, newest first."""
    return [_version(ws, row) for row in ws.rows("versions.all", project_id=project_id)]


def records_at(ws: Workspace, version: Version, rows: Iterable[int], *, original: bool = False) -> pd.DataFrame:
    """The records at these rows, in file order, indexed by id and under the file's own column names."""
    names = version.layout.stored(original=original)
    table = frame(ws, {"id": "str"}, "versions.at_rows", records=version.records, rows=list(rows) or [-1])
    return table.set_index("id")[list(names)].rename(columns=names).rename_axis(None)


def rows_of(ws: Workspace, version: Version, ids: Iterable[str]) -> dict[str, int]:
    """The row of each id, in the order of the ids. Unknown and repeated ids are left out."""
    wanted = list(ids)
    found = {row["id"]: row["row"] for row in ws.rows("versions.rows_of_ids", records=version.records, ids=wanted)}
    return {record_id: found[record_id] for record_id in wanted if record_id in found}


def fetch_records(ws: Workspace, version: Version, ids: Iterable[str], *, original: bool = False) -> pd.DataFrame:
    """A screenful of records, in the order of the ids. Unknown and repeated ids are left out."""
    rows = rows_of(ws, version, ids)
    return records_at(ws, version, rows.values(), original=original).loc[list(rows)]


def search_words(text: str) -> list[str]:
    """The words of a query, folded like the `search` column, longest first."""
    return sorted(fold(pa.array([text]))[0].as_py().split(), key=len, reverse=True)


def search_records(
    ws: Workspace, version: Version, text: str, *, limit: int = 20, columns: Sequence[str] | None = None, like: str = ""
) -> pd.DataFrame:
    """The first records that hold every word of the text. Given `columns`, only those are searched and returned.

    Given a record to be `like`, they are not the first, but those that share most of its words, whole or in part.
    """
    shown = [name for name in version.layout.columns if columns is None or name in columns]
    places = [version.layout.columns.index(name) + 2 for name in shown] + [1] * (columns is None)
    words = search_words(text) or [""]
    pieces = sorted({piece for word in search_words(like)[:16] for piece in (word, word[:4], word[-4:])})
    asked = {"longest": words[0], "words": words, "places": places, "pieces": pieces, "limit": limit}
    found = ws.rows(f"versions.{'rows_most_alike' if pieces else 'rows_with_words'}", records=version.records, **asked)
    return records_at(ws, version, [row["row"] for row in found])[shown]


def _last_versions(ws: Workspace, project_id: str, source_name: str) -> list[Version]:
    """The one on the Data screen, and the newest."""
    shown = {source.version_id for source in get_project(ws, project_id).sources}
    own = [version for version in all_versions(ws, project_id) if version.source_name == source_name]
    return [version for version in own if version.id in shown] + own[:1]


def _is_unchanged(last: Version, upload: Path, records: Records, source: Source) -> bool:
    reading = last.sha256, last.source.read, last.source.prepare, last.layout.id_columns
    is_read_alike = reading == (upload.stem, source.read, source.prepare, records.id_columns)
    return is_read_alike and last.load().values.equals(records.values)


def _with_erased_pointed_out(ws: Workspace, project_id: str, source_name: str, records: Records) -> Records:
    back = erased_among(ws, project_id, source_name, records.ids) if records.id_columns else []
    cure = "Have a manager erase it again, and remove it where the file comes from."
    doubts = (
        Doubt(f"{records.name} brings back the record “{one}”, which was erased. {cure}", erased=True) for one in back
    )
    return replace(records, doubts=(*records.doubts, *doubts))


def _version(ws: Workspace, row: Row) -> Version:
    home = ws.folder(row["project_id"])
    upload, source = home / "uploads" / row.pop("upload_name"), Source.model_validate_json(row.pop("source"))
    return Version(**row, source=source, upload=upload, folder=home / "versions" / row["id"])
