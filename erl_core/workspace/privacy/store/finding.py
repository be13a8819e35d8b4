"""Where a record is, in every version and upload of its source, and which of its values are nobody else's."""

import re
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from erl_core.domain.settings.files import Filter
from erl_core.domain.sources import key_of
from erl_core.intake.formats.layout import Table
from erl_core.intake.formats.record_files import fold
from erl_core.intake.ids import joined_ids
from erl_core.intake.prepare import prepare
from erl_core.intake.records import read_source
from erl_core.workspace.core.store.additions import all_additions
from erl_core.workspace.core.store.projects import STACK, Project
from erl_core.workspace.core.store.runs import get_run
from erl_core.workspace.core.store.sameness import ids_follow
from erl_core.workspace.core.store.sources import current_versions, files_of, parts_of
from erl_core.workspace.core.store.versions import Version, all_versions, fetch_records, records_at, rows_of
from erl_core.workspace.core.store.workspace import Workspace

Cells = dict[str, str]


@dataclass(eq=False)
class Found:
    """One record. Each of its rows stays as a blank with a random id, since runs and audits count on their places."""

    record_id: str
    anchor: Version
    """The version in which `record_id` is meant."""
    marker: str = field(default_factory=lambda: f"erased-{secrets.token_hex(5)}")
    cells: list[Cells] = field(default_factory=list)
    """As each version and upload has it."""
    values: set[str] = field(default_factory=set)
    """Those of `cells`, and what preparation made of them."""
    renames: dict[str, dict[str, str]] = field(default_factory=dict)
    """By version, the ids that mean it, and what each becomes. A row number stays."""
    rows: dict[str, dict[int, str]] = field(default_factory=dict)
    """By version, the rows that hold it, each with its marker."""
    upload_rows: dict[str, dict[int, str]] = field(default_factory=dict)
    """The same for each version's upload, which also has the rows that a filter left out."""

    @property
    def source(self) -> str:
        return self.anchor.source_name

    def markers(self, count: int) -> list[str]:
        return [f"{self.marker}-{number}" if number else self.marker for number in range(count)]


def linked_versions(ws: Workspace, project: Project) -> dict[str, Version]:
    """By source, the file in force, or else the one on the Data screen, or else the last that it had."""
    newest = {one.source_name: one for one in all_versions(ws, project.id)[::-1] if one.source_name != STACK}
    in_force = files_of(ws, get_run(ws, project.id, project.run_id)) if project.run_id else {}
    return dict(sorted((newest | current_versions(ws, project) | in_force).items()))


def find_record(ws: Workspace, project: Project, source: str, record_id: str) -> Found | None:
    """By its id wherever that means the same record, and by its values in the other versions."""
    versions = all_versions(ws, project.id)
    own, linked = [one for one in versions if one.source_name == source], linked_versions(ws, project)[source]
    holders = (one for one in [linked, *own] if one == linked or one.layout.id_columns)
    found = Found(record_id, next((one for one in holders if rows_of(ws, one, [record_id])), linked))
    left = _follow(ws, found, found.anchor, [record_id], own)
    while match := next(((one, ids) for one in left if (ids := _ids_by_values(found, one))), None):
        left = _follow(ws, found, *match, left)
    for version in own:
        _look_in_upload(found, version)
    for stack in (one for one in versions if one.source_name == STACK):
        part = parts_of(ws, project.id, stack.id).get(source, found.anchor)
        renames = found.renames.get(part.id, {})
        _note(ws, found, stack, {key_of(source, old): key_of(source, new) for old, new in renames.items()})
    sent = found.renames.get(project.a_version or "", {})
    found.cells += [one.cells for one in all_additions(ws, project.id) if one.cells and one.a_id in sent]
    found.values |= {value.strip() for cells in found.cells for value in cells.values()}
    found.values -= {"", source}
    return found if found.cells else None


def upload_table(version: Version) -> Table:
    return read_source(version.upload, version.source.read, version.name)


def unshared(versions: Sequence[Version], records: Collection[Found], phrases: Iterable[str]) -> set[str]:
    """The phrases that no other record of these versions holds."""
    left = {phrase: fold(pa.array([phrase]))[0].as_py() for phrase in phrases}
    for version in versions:
        texts = pq.read_table(version.records, columns=["search"])["search"]
        own = [row for found in records for row in found.rows.get(version.id, ())]
        for phrase, folded in list(left.items()):
            rows = np.setdiff1d(np.flatnonzero(pc.match_substring(texts, folded)), own, assume_unique=True)
            whole = rf"(^|[^\pL\pN]){re.escape(folded)}([^\pL\pN]|$)"
            if pc.any(pc.match_substring_regex(texts.take(rows), whole)).as_py():
                del left[phrase]
    return set(left)


def _follow(ws: Workspace, found: Found, version: Version, ids: list[str], others: list[Version]) -> list[Version]:
    """Note these ids in each version where they mean what they do in this one. Returns the remaining versions."""
    following = [one for one in others if ids_follow(version, one)]
    for one in following:
        parts = len(one.layout.id_columns)
        renamed = ["|".join([marker] * parts) for marker in found.markers(len(ids))] if parts else ids
        _note(ws, found, one, dict(zip(ids, renamed, strict=True)))
    return [one for one in others if one not in following]


def _note(ws: Workspace, found: Found, version: Version, renames: dict[str, str]) -> None:
    found.renames[version.id], markers = renames, dict(zip(renames, found.markers(len(renames)), strict=True))
    if rows := rows_of(ws, version, renames):
        found.rows[version.id] = {row: markers[one] for one, row in rows.items()}
        found.values |= {value.strip() for value in records_at(ws, version, rows.values()).to_numpy().ravel()}
        if version.source_name != STACK:
            found.cells += _as_cells(fetch_records(ws, version, rows, original=True))


def _ids_by_values(found: Found, version: Version) -> list[str]:
    records = version.load()
    return records.ids[_rows_by_values(found, version, records.original)].tolist()


def _rows_by_values(found: Found, version: Version, table: pd.DataFrame) -> np.ndarray:
    """The rows that agree with it in every column that both have, ids aside. These must hold most of its values."""
    ids, alike = {*version.layout.id_columns, *found.anchor.layout.id_columns}, np.zeros(len(table), bool)
    for known in {tuple(cells.items()) for cells in found.cells}:
        cells = {name: value.strip() for name, value in known}
        if len(cells) == len(table.columns) and 2 * len(cells.keys() & set(table.columns)) <= len(cells):
            cells = dict(zip(table.columns, cells.values(), strict=True))  # The columns were renamed.
        filled = {name for name, value in cells.items() if value} - ids
        if 2 * len(filled & set(table.columns)) > len(filled):
            shared = (cells.keys() & set(table.columns)) - ids
            alike |= np.logical_and.reduce([(table[name].str.strip() == cells[name]).to_numpy() for name in shared])
    return np.flatnonzero(alike)


def _look_in_upload(found: Found, version: Version) -> None:
    table = upload_table(version)
    if ids := found.renames.get(version.id):
        rows = np.flatnonzero(_ids_in(table, version).isin(list(ids)))
    else:
        rows = _rows_by_values(found, version, table.cells)
    if len(rows):
        found.upload_rows[version.id] = dict(zip(rows.tolist(), found.markers(len(rows)), strict=True))
        found.cells += _as_cells(table.cells.iloc[rows])


def _ids_in(table: Table, version: Version) -> pd.Series:
    """Those of all rows, whether or not a filter keeps them."""
    if not version.layout.id_columns:
        return pd.Series(np.arange(len(table.cells)) + 1).astype("str")
    values = prepare(table, [step for step in version.source.prepare if not isinstance(step, Filter)])
    parts = [values[name].str.strip() for name in version.layout.id_columns]
    return joined_ids(parts) if parts[1:] else parts[0]


def _as_cells(table: pd.DataFrame) -> list[Cells]:
    return [dict(zip(table.columns, row, strict=True)) for row in table.to_numpy()]


def merged(parts: Iterable[Mapping[str, Mapping]]) -> dict[str, dict]:
    """Several records' `renames` or rows as one."""
    whole: dict[str, dict] = {}
    for part in parts:
        for version_id, own in part.items():
            whole.setdefault(version_id, {}).update(own)
    return whole
