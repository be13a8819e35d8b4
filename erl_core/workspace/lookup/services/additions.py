"""Doubtful records that callers hand to the clerks. They are appended to their file, linked, and queued."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import Cells, Found
from erl_core.domain.settings.sources import Member
from erl_core.domain.sources import ID, SOURCE, key_of, source_of
from erl_core.domain.tasks import UNIFY
from erl_core.intake.databases.tables import origin_of
from erl_core.intake.ids import record_ids
from erl_core.intake.prepare import apply_step
from erl_core.intake.values.dates import day_is_first
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.additions import (
    BY_LOOKUP,
    Addition,
    add_addition,
    all_additions,
    refuse_additions,
    settle_held_additions,
)
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.core.store.jobs import Job, latest_job
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.sources import is_stacked
from erl_core.workspace.core.store.versions import Version, get_version, rows_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.services.indexes import InForce
from erl_core.workspace.lookup.services.tokens import Caller
from erl_core.workspace.runs.services.repeating import NewFile, start_refresh

MOST_WAITING = 10_000
MOST_DOUBTS = 3
"""Of the doubtful candidates, so many are sure to be on the card."""


@dataclass(frozen=True)
class Added:
    """`waiting` for the next refresh, `added` to file A and the clerks' queue, or `refused` for a problem."""

    state: Literal["waiting", "added", "refused"]
    id: str = ""
    problem: str = ""


@allow(Role.ANALYST)
def list_additions(actor: Actor, project_id: str) -> list[Addition]:
    return all_additions(actor.ws, project_id)


def hand_over(caller: Caller, now: InForce, records: Sequence[Cells], found: Sequence[Found]) -> list[Added | None]:
    """Add the doubtful records. One that was sent before is reported as it stands, whatever its verdict is now."""
    ws, project_id = caller.ws, now.run.project_id
    earlier, result = {one.key: one for one in all_additions(ws, project_id)}, list[Added | None]()
    for record, one in zip(records, found, strict=True):
        filled = sorted((name, value.strip()) for name, value in record.items() if value.strip())
        key = hashlib.sha256(json.dumps(filled).encode()).hexdigest()
        try:
            if one.verdict == "review" and not _stands(ws, now, earlier.get(key)):
                earlier = _add(caller, now, _addition(ws, now, key, dict(filled), one))
        except InputError as error:
            result.append(Added("refused", problem=str(error)))
            continue
        result.append(_told(earlier[key]) if key in earlier else None)
    return result


def append_waiting(ws: Workspace, project_id: str) -> Job | None:
    """Start a refresh with the records that wait, unless a job runs or other new files are not in force yet.

    They wait until its draft is committed.
    """
    project, job = get_project(ws, project_id), latest_job(ws, project_id)
    if job and job.created_by == BY_LOOKUP and job.state == "failed" and job.error:
        refuse_additions(ws, project_id, job.created_at, job.message)
    draft, run = get_draft(ws, project_id), run_in_force(ws, project_id)
    if (job and job.state == "running") or (draft and draft.has_new_files):
        return None
    if not (run.is_on_files_of(project) and is_stacked(ws, project)):
        return None
    settle_held_additions(ws, run)
    new, asked_at = defaultdict(list), datetime.now(UTC)
    for one in all_additions(ws, project_id):
        if one.waits:
            new[source_of(one.a_id) if project.stack else "a"].append(one.cells)
    try:
        files = {name: _rows(get_version(ws, project_id, project.source(name).version_id), new[name]) for name in new}
        return start_refresh(Actor(ws, BY_LOOKUP, Role.MANAGER), project_id, files) if files else None
    except InputError as error:
        if latest_job(ws, project_id) == job:  # Else somebody was quicker.
            refuse_additions(ws, project_id, asked_at, str(error))
        return None


def _rows(version: Version, cells: list[Cells | None]) -> NewFile:
    table = pd.DataFrame(cells, columns=list(version.layout.original_columns), dtype="str").fillna("")
    return NewFile(version.name, table.to_parquet(), append=True, by_lookup=True)


def _stands(ws: Workspace, now: InForce, addition: Addition | None) -> bool:
    """A new version of file A may have dropped it."""
    if addition is None or addition.problem:
        return False
    latest = get_version(ws, now.run.project_id, get_project(ws, now.run.project_id).a_version)
    return addition.waits or bool(rows_of(ws, latest, [addition.a_id]))


def _add(caller: Caller, now: InForce, addition: Addition) -> dict[str, Addition]:
    """All the project's additions, by key."""
    ws, project_id = caller.ws, now.run.project_id
    with ws.transaction():
        earlier = {one.key: one for one in all_additions(ws, project_id)}
        waiting = [one.a_id for one in earlier.values() if one.waits and one.key != addition.key]
        if addition.a_id in waiting:
            raise _id_in_use(addition.a_id)
        if len(waiting) >= MOST_WAITING:
            raise InputError(f"{MOST_WAITING:,} records wait to be added already. Send it again once they are.")
        add_addition(ws, project_id, addition, caller.token.id)
    return earlier | {addition.key: addition}


def _addition(ws: Workspace, now: InForce, key: str, cells: Cells, found: Found) -> Addition:
    """All that could fail the refresh is refused now, while the caller listens."""
    doubts = [one.b_id for one in found.candidates if one.verdict == "review"][:MOST_DOUBTS]
    if found.known_as:
        own = found.known_as[0]
        others = [b_id for b_id in doubts if b_id != own] if now.run.task.clusters else doubts
        return Addition(key, own, None, doubts=tuple(others))
    settings, source = now.run.settings, cells.get(SOURCE, "").strip()
    version, reading = now.a, settings.a
    dated = [name for pair in settings.fields if pair.kind.is_dated for name in pair.a]
    if now.run.task is UNIFY:
        if not source:
            raise InputError(f"Say which source the record joins, with “{SOURCE}”: {', '.join(sorted(now.parts))}.")
        version, reading = now.parts[source], next(member for member in settings.sources or () if member.name == source)
        cells = _in_own_columns(cells, reading, version)
        dated = [own for name in dated for own in reading.mapping.get(name, ())]
    layout = version.layout
    if origin_of(version.upload):
        raise InputError(f"{layout.name} is read from a database. Add the record there, and refresh the project.")
    if not layout.id_columns:
        raise InputError(f"{layout.name} has no id column, so answers could not follow it into a new version.")
    if other := [name for name in cells if name not in layout.original_columns]:
        why = "is made by a preparation step" if other[0] in layout.columns else "has no place in that source"
        raise InputError(f"“{other[0]}” {why}. Send the columns of {layout.name} itself.")
    cells = {name: f"{BY_LOOKUP}-{key[:12]}" for name in layout.id_columns if name in layout.original_columns} | cells
    values = pd.DataFrame([dict.fromkeys(layout.original_columns, "") | cells], dtype="str")
    for step in reading.prepare:
        if (values := apply_step(step, values, reading.read)).empty:
            raise InputError(f"A filter on {layout.name} leaves this record out.")
    for name in dated:
        if not reading.read.date_order and day_is_first(pa.array(values[name].tolist())) is None:
            raise InputError(f"In “{name}”, day and month cannot be told apart. Write the date as in 1984-03-07.")
    a_id = record_ids("The record", values, layout.id_columns, np.ones(1, int), np.ones(1, int))[0]
    a_id = key_of(source, a_id) if now.run.task is UNIFY else a_id
    project = get_project(ws, now.run.project_id)
    if rows_of(ws, get_version(ws, project.id, project.a_version), [a_id]):
        raise _id_in_use(a_id)
    return Addition(key, a_id, cells, doubts=tuple(doubts))


def _in_own_columns(cells: Cells, member: Member, version: Version) -> Cells:
    """Shared columns under the names that this source has for them."""
    own = {name: of[0] for name, of in (member.mapping | {ID: version.layout.id_columns}).items() if len(of) == 1}
    own |= {name: name for name in version.layout.columns}
    return {own.get(name, name): value for name, value in cells.items() if name != SOURCE}


def _id_in_use(a_id: str) -> InputError:
    return InputError(f"Another record has the id “{a_id}”. Give a new id, or leave it out.")


def _told(addition: Addition) -> Added:
    state: Literal["waiting", "added"] = "waiting" if addition.waits else "added"
    return Added("refused", problem=addition.problem) if addition.problem else Added(state, addition.a_id)
