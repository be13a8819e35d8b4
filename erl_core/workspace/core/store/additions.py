"""The records that the callers of lookups have added."""

import json
from dataclasses import dataclass
from datetime import datetime

from erl_core.domain.lookup import Cells
from erl_core.domain.sources import key_of
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.sources import parts_of
from erl_core.workspace.core.store.versions import Version, all_versions, get_version
from erl_core.workspace.core.store.workspace import Workspace

BY_LOOKUP = "lookup"
"""The name under which a version with added records, and its refresh, are recorded."""


@dataclass(frozen=True)
class Addition:
    key: str
    a_id: str
    cells: Cells | None
    """None once file A holds the record."""
    problem: str = ""
    doubts: tuple[str, ...] = ()
    """The records of which the lookup could not tell whether they are the same."""

    @property
    def waits(self) -> bool:
        return self.cells is not None and not self.problem


def add_addition(ws: Workspace, project_id: str, addition: Addition, token_id: str) -> None:
    """It takes the place of any earlier one of the same record."""
    cells = None if addition.cells is None else json.dumps(addition.cells)
    row = {"key": addition.key, "a_id": addition.a_id, "cells": cells, "doubts": list(addition.doubts)}
    ws.run("additions.add", project_id=project_id, token_id=token_id, **row)


def all_additions(ws: Workspace, project_id: str) -> list[Addition]:
    rows = ws.rows("additions.additions", project_id=project_id)
    return [
        Addition(row["key"], row["a_id"], json.loads(row["cells"] or "null"), row["problem"], tuple(row["doubts"]))
        for row in rows
    ]


def settle_held_additions(ws: Workspace, run: StoredRun) -> None:
    """Those that a run's file A holds wait no longer."""
    records = get_version(ws, run.project_id, run.a_version).records
    if keys := [row["key"] for row in ws.rows("additions.held", project_id=run.project_id, records=records)]:
        ws.run("additions.settle", project_id=run.project_id, keys=keys)


def refuse_additions(ws: Workspace, project_id: str, sent_by: datetime, problem: str) -> None:
    """Those that have waited since this time, or longer."""
    ws.run("additions.refuse", project_id=project_id, sent_by=sent_by, problem=problem)


def added_ids(ws: Workspace, version: Version) -> list[str]:
    """The version's records that came by lookup, and that no upload has held."""
    stored = [row["record_id"] for row in ws.rows("additions.added_records", version_id=version.id)]
    if stored or version.created_by != BY_LOOKUP:
        return stored
    # 0.2.0 kept no list. They are the additions that the last upload before it lacks.
    earlier = [one for one in all_versions(ws, version.project_id) if one.source_name == version.source_name]
    uploads = (one.ids() for one in earlier if one.number < version.number and one.created_by != BY_LOOKUP)
    new = version.ids().difference(next(uploads, version.ids()), sort=False)
    sent = {one.a_id for one in all_additions(ws, version.project_id)}
    return [one for one in new if one in sent or key_of(version.source_name, one) in sent]


def added_records(ws: Workspace, project_id: str, version_id: str) -> set[str]:
    """The `added_ids` of a file, or of all the sources in a stack, as answers name them."""

    def read() -> set[str]:
        if parts := parts_of(ws, project_id, version_id):
            return {key_of(name, one) for name, part in parts.items() for one in added_ids(ws, part)}
        return set(added_ids(ws, get_version(ws, project_id, version_id)))

    return ws.remembered(("added records", version_id), read)


def projects_with_waiting(ws: Workspace) -> list[str]:
    return ws.remembered(
        "waiting additions", lambda: [row["project_id"] for row in ws.rows("additions.waiting_projects")]
    )
