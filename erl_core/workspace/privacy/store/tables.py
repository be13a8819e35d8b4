"""An erasure's walk through the database. It takes the tables and their columns from the schema."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.workspace import Row, Workspace
from erl_core.workspace.privacy.store.redaction import Ends, Redaction, words_of

OWN_ROWS = {"additions", "added_records", "draft_notes", "merge_overrides"}
"""A row of these that is about the record is deleted."""
_GAP = r"(?:[^a-z0-9]|\\[nrt])"
"""Other letters pass for gaps too. To name them all would take a second to compile for each erasure."""


@dataclass(frozen=True)
class RowChange:
    table: str
    rowid: int
    cells: Row | None
    """The new ones. None deletes the row."""


def ends_by_owner(ws: Workspace, project: Project) -> dict[str, Ends]:
    """By the id of a run, a sign-off, an import and so on. Under "" are those of all else: the files in force."""
    ends = {row["id"]: (row["a_version"], row["b_version"]) for row in ws.rows("privacy.ends", project_id=project.id)}
    return ends | {"": ends.get(project.run_id or "", (project.a_version or "", project.b_version or ""))}


def row_changes(ws: Workspace, project: Project, redaction: Redaction) -> list[RowChange]:
    owners, changes = ends_by_owner(ws, project), []
    for table, documents, row in _rows_that_mention(ws, project.id, redaction):
        rowid, owner = row.pop("rowid"), row.get("import_id") or row.get("audit_id") or row.get("version_id")
        row |= {name: json.loads(row[name]) for name in documents if row[name]}
        usual = owners.get(owner or "", owners[""])
        ends = row.get("a_version") or usual[0], row.get("b_version") or usual[1]
        after = redaction.apply(row, ends, table)
        if table == "standards" and after["value"] == row["value"]:  # It was another value's standard.
            after |= {name: row["value"] for name in ("standard", "undo_to") if after[name] != row[name]}
        changed = {
            name: json.dumps(one) if name in documents else one for name, one in after.items() if one != row[name]
        }
        if _goes(table, row, redaction.is_about(row, ends), changed):
            changes.append(RowChange(table, rowid, None))
        elif changed:
            changes.append(RowChange(table, rowid, changed))
    return changes


def change_rows(ws: Workspace, changes: list[RowChange]) -> None:
    """In the transaction that found them."""
    for change in changes:
        if change.cells is None:
            ws.generated(f'DELETE FROM "{change.table}" WHERE rowid = ?', change.rowid)
        else:
            cells = ", ".join(f'"{name}" = ?' for name in change.cells)
            ws.generated(f'UPDATE "{change.table}" SET {cells} WHERE rowid = ?', *change.cells.values(), change.rowid)


def _goes(table: str, row: Row, is_about: bool, changed: Row) -> bool:
    if table == "leases":
        return is_about or bool(changed)
    if table == "queued_cases":  # An audit's case stays in its sample.
        return is_about and not row["audit_id"]
    return "value" in changed if table == "standards" else is_about and table in OWN_ROWS


def _rows_that_mention(ws: Workspace, project_id: str, redaction: Redaction) -> Iterator[tuple[str, list[str], Row]]:
    """A coarse sieve, which ignores how each text was escaped."""
    phrases = {*redaction.values, *redaction.words, *(one for ids in redaction.renames.values() for one in ids)}
    pattern = f"{_GAP}(?:{'|'.join(f'{_GAP}+'.join(words_of(phrase)) for phrase in phrases)}){_GAP}"
    for found in ws.rows("privacy.text_columns"):
        table, columns = found["table_name"], ", ".join(f'"{name}"' for name in found["columns"])
        own = f"{'id' if table == 'projects' else 'project_id'} = ?"
        select = (
            f"SELECT rowid, {columns} FROM \"{table}\" WHERE {own} AND regexp_matches(json_array({columns}), ?, 'i')"
        )
        for row in ws.generated(select, project_id, pattern):
            yield table, found["documents"] or [], row
