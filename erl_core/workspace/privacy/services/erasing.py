"""Erasing records from all that a project keeps."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

from erl_core.domain.errors import ErlinkError, InputError, WorkspaceError
from erl_core.domain.failures import message_for
from erl_core.domain.wording import count
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import cancel_job, is_busy
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.erasures import add_erasure, erased_among
from erl_core.workspace.core.store.projects import Project, get_project
from erl_core.workspace.core.store.runs import all_runs, run_in_force
from erl_core.workspace.core.store.sources import files_of
from erl_core.workspace.core.store.versions import all_versions, fetch_records
from erl_core.workspace.core.store.workspace import Workspace, new_id
from erl_core.workspace.lookup.services.indexes import stop_indexing
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER
from erl_core.workspace.privacy.store import files
from erl_core.workspace.privacy.store.finding import Found, find_record, linked_versions, merged, unshared
from erl_core.workspace.privacy.store.linked import linked_with
from erl_core.workspace.privacy.store.memory import forget_files
from erl_core.workspace.privacy.store.records import write_versions
from erl_core.workspace.privacy.store.redaction import Redaction, words_of
from erl_core.workspace.privacy.store.tables import change_rows, ends_by_owner, row_changes
from erl_core.workspace.quality.store.signoffs import all_signoffs
from erl_core.workspace.runs.services.scheduled import find_project

NOT_COVERED = (
    "Not covered: backups, downloads, the files that you uploaded from, tables written to databases, other projects, "
    "the names of files, an upload under way, and the weights of a fine-tuned transformer. "
    "A stored workbook that holds the record loses its other sheets."
)
SHORTEST = 4
"""A shorter value or word is not looked for in notes and messages, where it would mostly be something else."""
_MARKER = re.compile(r"erased-[0-9a-f]{10}")


@dataclass(frozen=True)
class Record:
    source: str
    id: str
    cells: dict[str, str]


@dataclass(frozen=True)
class Plan:
    """What erasing a record would do."""

    project_id: str
    record: Record
    places: list[str]
    others: list[Record]
    """Those that the run in force takes for the same person or thing."""
    not_covered: str = NOT_COVERED


@allow(Role.MANAGER)
def erasable_sources(actor: Actor, project_id: str) -> dict[str, str]:
    """The name of each source's file. A source that was removed may still be in earlier runs."""
    return {name: one.name for name, one in linked_versions(actor.ws, get_project(actor.ws, project_id)).items()}


@allow(Role.MANAGER)
def plan_erasure(actor: Actor, project: str, record_id: str, source: str | None = None) -> Plan | None:
    """`project` is a name or an id. None if the record has been erased already."""
    ws, record_id = actor.ws, record_id.strip()
    stored = get_project(ws, find_project(actor, project))
    log_access(ws, stored.id, actor.name, "searched", "a record to erase")
    if not (found := _only_record(ws, stored, record_id, source)):
        with ws.keeping_projects, ws.sole_writer():
            finish_erasure(ws, stored.id)  # A full disk may have stopped it.
        return None
    record = Record(found.source, record_id, found.cells[0])
    return Plan(stored.id, record, _places(ws, stored, found), _others(ws, stored, found))


@allow(Role.MANAGER)
def erase_records(actor: Actor, project_id: str, records: Sequence[Sequence[str]]) -> int:
    """Each is a source and an id. Returns how many had not been erased before. A running job is cancelled."""
    ws, erasure_id = actor.ws, new_id()
    with _undisturbed(actor, project_id), ws.scratch() as scratch:
        finish_erasure(ws, project_id)
        project, versions = get_project(ws, project_id), all_versions(ws, project_id)
        asked = dict.fromkeys(map(tuple, records))
        if not (found := [one for source, record_id in asked if (one := _only_record(ws, project, record_id, source))]):
            return 0
        redaction, staged = _redaction(ws, project_id, found), scratch / erasure_id
        staged.mkdir()
        uploads = write_versions(versions, found, staged)
        files.write_files(ws.folder(project_id), ends_by_owner(ws, project), redaction, staged)
        with ws.erasing():
            change_rows(ws, row_changes(ws, project, redaction))
            files.note_files(ws, staged, uploads)
            for one in found:
                add_erasure(
                    ws, project_id, erasure_id, one.source, one.record_id if one.anchor.layout.id_columns else None
                )
            log_access(ws, project_id, actor.name, "erased", count(len(found), "record"))
            ws.place(staged, ws.folder(project_id) / files.STAGED / erasure_id)
        finish_erasure(ws, project_id)
    return len(found)


def finish_erasure(ws: Workspace, project_id: str) -> None:
    """All that follows the commit. It can be done again and again."""
    try:
        if project_id in files.unfinished_projects(ws):
            files.replace_files(ws, project_id)
            forget_files()
            stop_indexing(ws.folder(project_id))
            LOOKUP_SERVER.stop()
            files.remove_leftovers(ws, project_id)
        ws.scrub()
    except Exception as error:
        raise WorkspaceError(
            f"The erasure is not finished, until it is asked for again or erlink is next started. {message_for(error)}"
        ) from None
    finally:
        forget_files()  # Also what the queries that were under way have read.


def finish_erasures(ws: Workspace) -> None:
    """For a workspace that has just been opened."""
    for project_id in files.unfinished_projects(ws):
        try:
            finish_erasure(ws, project_id)
        except ErlinkError as error:
            logging.getLogger("erlink").warning("%s", error)


@contextmanager
def _undisturbed(actor: Actor, project_id: str) -> Iterator[None]:
    """No backup, no other writer, and no job of this project."""
    while True:
        cancel_job(actor, project_id)
        with actor.ws.keeping_projects, actor.ws.sole_writer():
            if not is_busy(actor.ws, project_id):
                yield
                return


def _only_record(ws: Workspace, project: Project, record_id: str, source: str | None) -> Found | None:
    sources = list(linked_versions(ws, project))
    if source is not None and source not in sources:
        raise InputError(f"The project has no source “{source}”. Its sources are: {', '.join(sources) or 'none'}.")
    sources = sources if source is None else [source]
    found = [one for name in sources if (one := find_record(ws, project, name, record_id))]
    if len(found) > 1:
        names = ", ".join(one.source for one in found)
        raise InputError(
            f"Several sources have a record with this id: {names}. Choose one, under Source or with --source."
        )
    if found:
        return None if all(map(_is_blank, found[0].cells)) else found[0]
    if any(erased_among(ws, project.id, name, pd.Index([record_id])) for name in sources):
        return None
    raise InputError("No version holds a record with this id. Give it as the Results screen or the download shows it.")


def _redaction(ws: Workspace, project_id: str, records: list[Found]) -> Redaction:
    versions, renames = all_versions(ws, project_id), merged(one.renames for one in records)
    values = {value for one in records for value in one.values if len(value) >= SHORTEST}
    values -= {name for one in versions for name in (*one.layout.columns, *one.layout.original_columns)}
    words = {word for value in values for word in words_of(value) if len(word) >= SHORTEST}
    own = unshared(versions, records, values | words)
    ids = {old for ids in renames.values() for old, new in ids.items() if new != old}
    telling = {one for one in ids if len(one) >= SHORTEST or not (one.isdecimal() or one.isalpha())}
    return Redaction(renames, telling | (own & values), own & words)


def _places(ws: Workspace, project: Project, found: Found) -> list[str]:
    versions = [one for one in all_versions(ws, project.id) if one.source_name == found.source]
    holding = [one for one in versions if one.id in found.rows or one.id in found.upload_rows]
    runs = {run.number for run in all_runs(ws, project.id) if found.rows.keys() & set(run.versions)}
    signoffs = [one for one in all_signoffs(ws, project.id) if one.run_number in runs]
    changes = row_changes(ws, project, _redaction(ws, project.id, [found]))
    answers = sum(change.table.endswith(("judgements", "labels", "notes")) for change in changes)
    places = [
        f"{len(holding):,} of {count(len(versions), 'version')} of {found.anchor.name}, with the uploads",
        f"{count(len(runs), 'run')}, with the models, indexes and caches",
        f"{count(answers, 'answer')}, whose notes on the record go too",
        f"{count(len(signoffs), 'sign-off')}, to be marked as redacted",
    ]
    if (most := max(map(len, [*found.rows.values(), *found.upload_rows.values(), ()]))) > 1:
        places.append(f"Up to {most:,} rows of a version with other ids, which all have its values")
    return places


def _others(ws: Workspace, project: Project, found: Found) -> list[Record]:
    if not project.run_id:
        return []
    run = run_in_force(ws, project.id)
    own = found.renames.get(run.b_version if found.source == "b" and not project.stack else run.a_version, {})
    others, sources = [], files_of(ws, run)
    for source, record_id in linked_with(ws, run, found.source, list(own)):
        for cells in fetch_records(ws, sources[source], [record_id], original=True).to_dict("records"):
            if not _is_blank(cells):
                others.append(Record(source, record_id, {str(name): value for name, value in cells.items()}))
    return others


def _is_blank(cells: Mapping[Any, str]) -> bool:
    """Whether it is what an erasure has left."""
    return all(not value or _MARKER.match(value) for value in cells.values())
