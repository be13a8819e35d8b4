"""What programs do with a project that they know by its name: a whole refresh, and reading its labels."""

import os
from pathlib import Path
from typing import Any

from erl_core.domain.consent import MOST_CHANGE
from erl_core.domain.errors import InputError
from erl_core.domain.records import notes_on
from erl_core.intake.databases.addresses import address_of
from erl_core.intake.formats.limits import check_size
from erl_core.intake.formats.writing import check_target
from erl_core.intake.outputs import check_outputs
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.databases import input_tables, origins, table_address
from erl_core.workspace.projects.services.outputs import carried_columns, write_result
from erl_core.workspace.projects.services.projects import list_projects
from erl_core.workspace.results.services.changes import changes_to_export
from erl_core.workspace.results.services.exports import tables_of
from erl_core.workspace.results.services.objections import losses, other_records
from erl_core.workspace.results.services.results import overview
from erl_core.workspace.review.services.labels import labels_of
from erl_core.workspace.runs.services.drafts import commit_draft, discard_draft
from erl_core.workspace.runs.services.repeating import NewFile, start_refresh


@allow(Role.MANAGER)
def refresh_project(
    actor: Actor,
    project: str,
    a: str | None = None,
    b: str | None = None,
    append: bool = False,
    drop_answers: bool = False,
    out: str | None = None,
    changes: str | None = None,
    replace: bool = False,
    max_drop: float = MOST_CHANGE,
    carry: bool = False,
    sources: dict[str, str] | None = None,
) -> dict[str, Any]:
    """`project` is a name or an id, and the rest are paths on this machine or URL#table. The report fits JSON."""
    project_id = find_project(actor, project)
    check_outputs([out, changes], input_tables(actor, project_id))
    for target in filter(None, (out, changes)):
        check_target(target, replace=replace)
    given = {"a": a, "b": b} | (sources or {})
    files = {name: _new_file(path, append) for name, path in given.items() if path is not None}
    for name, origin in origins(actor, project_id).items():
        files[name] = files.get(name) or NewFile.of(table_address(actor, *origin))
    start_refresh(actor, project_id, files, drop_answers=drop_answers, preview=True)
    wait_for_job(actor, project_id)
    ws, since = actor.ws, changes_to_export(actor, project_id)
    _check(ws, project_id, max_drop, drop_answers)
    after = since.after
    of_a, of_b = (carried_columns(actor, project_id, version) if carry else () for version in (after.a, after.b))
    # The outputs come first, so that after any failure the same command gives the same changes.
    try:
        if out:
            write_result(ws, project_id, tables_of(ws, after, of_a, of_b), out, replace=replace)
        if changes:
            write_result(ws, project_id, since.named(since.links, of_a, of_b), changes, replace=replace)
    except BaseException:
        discard_draft(actor, project_id, after.run.id)
        raise
    if out or changes:
        log_access(ws, project_id, actor.name, "downloaded", "the result of a refresh")
    commit_draft(actor, project_id, after.run.id)
    result = overview(actor, project_id)
    doubts = dict.fromkeys(result.a.layout.doubts + result.b.layout.doubts)
    return {
        "run": result.run.number,
        "records": result.counts.records,
        "linked": result.counts.linked,
        "awaiting_review": result.counts.waiting,
        **since.counts,
        "notes": since.notes,
        "warnings": [*notes_on(doubts), *since.warnings, *result.run.notes],
    }


@allow(Role.MANAGER)
def labels_by_name(actor: Actor, project: str) -> dict[str, list[Any]]:
    """The columns of a project's labels. `project` is a name or an id."""
    log_access(actor.ws, project_id := find_project(actor, project), actor.name, "downloaded", "labels")
    return labels_of(actor, project_id).as_table().to_dict("list")


def _check(ws: Workspace, project_id: str, max_drop: float, drop_answers: bool) -> None:
    if not (draft := get_draft(ws, project_id)):
        raise InputError("Somebody decided on the new files in the app meanwhile, so nothing was written.")
    kept = f"so the project keeps its files and run {draft.base.number}, and the new ones wait on its Results screen"
    if not drop_answers and (found := other_records(ws, draft)):
        raise InputError(f"{' '.join(found)} That needs --drop-answers, {kept}.")
    if found := losses(ws, draft, max_drop):
        raise InputError(
            f"{' '.join(found)} That is more than --max-drop allows, {kept}. Check that the new file is whole. "
            "To allow any fall, give --max-drop 1."
        )


@allow(Role.MANAGER)
def find_project(actor: Actor, wanted: str) -> str:
    """The id of the project with this name or id."""
    projects = list_projects(actor)
    found = [one for one in projects if one.id == wanted] or [one for one in projects if one.name == wanted]
    if len(found) == 1:
        return found[0].id
    choices = ", ".join(f"“{one.name}” ({one.id})" for one in found or projects) or "none"
    problem = "Several projects are" if found else "No project is"
    raise InputError(f"{problem} called “{wanted}”. Give the name or the id of one of these: {choices}.")


def _new_file(given: str, append: bool) -> NewFile:
    if address := address_of(given):
        return NewFile.of(address, append)
    path = Path(given)
    if not (path.is_file() and os.access(path, os.R_OK)):
        raise InputError(f"{path} is not a file that can be read. Check the path and its permissions.")
    check_size(path.name, path.stat().st_size)
    return NewFile(path.name, path, append)
