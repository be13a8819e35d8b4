"""What follows a project from one run to the next: its cluster ids, and the answers that still hold."""

from pathlib import Path

import pandas as pd

from erl_core.entities.reopening import Delta, deltas, reopened
from erl_core.services.refresh.repeat_notes import column_warnings, file_notes, rate_warnings, reopening_notes
from erl_core.store.final import candidates_of, final_of
from erl_core.store.judgements import reopen
from erl_core.store.labels import project_labels
from erl_core.store.projects import get_project
from erl_core.store.repeats import add_repeat, is_followed
from erl_core.store.results import final_cluster_ids
from erl_core.store.runs import StoredRun, get_run, keep_cluster_ids
from erl_core.store.versions import Version, get_version
from erl_core.store.workspace import Workspace

NO_IDS = "the records of the new version cannot be told by their ids"


def same_reading(old: Version, new: Version) -> bool:
    """Whether both hold the same rows under the same ids, however they were cleaned or filtered."""
    rows = [
        (one.sha256, one.layout.read.sheet, one.layout.read.header_row, one.layout.id_columns) for one in (old, new)
    ]
    return rows[0] == rows[1]


def ids_follow(old: Version, new: Version) -> bool:
    """Whether an id means the same record in both. A row number does so only within one upload."""
    return same_reading(old, new) or () != old.layout.id_columns == new.layout.id_columns


def name_clusters(ws: Workspace, project_id: str, written: Path, version_id: str) -> None:
    """Give the clusters of a run that is about to be stored the ids that users know them by."""
    project = get_project(ws, project_id)
    if not (project.one_file and project.run_id):
        return
    before = final_of(ws, get_run(ws, project_id, project.run_id))
    if ids_follow(before.a, get_version(ws, project_id, version_id)):
        keep_cluster_ids(written, final_cluster_ids(ws, before))


def follow_versions(ws: Workspace, run: StoredRun, changes: tuple[Delta, Delta] | None = None) -> None:
    """Before a run on new files comes into force, reopen the answers that they put in doubt and note what changed.

    That happens once: going back to an earlier run, and forward again, reopens nothing.
    """
    project_id = run.project_id
    previous_id = get_project(ws, project_id).run_id
    if previous_id is None or is_followed(ws, run):
        return
    previous = get_run(ws, project_id, previous_id)
    ids = ((previous.a_version, run.a_version), (previous.b_version, run.b_version))
    sides = [(get_version(ws, project_id, old), get_version(ws, project_id, new)) for old, new in ids]
    if previous.number > run.number or (changes is None and all(same_reading(*side) for side in sides)):
        return
    labels, files = project_labels(ws, project_id), sides[: 1 if run.one_file else 2]
    warnings = [warning for side in files for warning in column_warnings(*side)] + rate_warnings(
        previous, run, *sides[0]
    )
    if all(ids_follow(*side) for side in sides):
        changes = changes or _deltas(sides, run)
        again = reopened(labels, *changes, candidates_of(ws, run, labels.a_ids))
        notes = [
            note
            for (old, new), delta in zip(files, changes, strict=False)
            if old != new
            for note in file_notes(new, delta)
        ]
    else:
        again, notes = pd.DataFrame({"a_id": labels.a_ids, "reason": NO_IDS}), []
        warnings.append("Records are not known by the same id in both versions, so the list of changes may mislead.")
    add_repeat(ws, final_of(ws, previous), run, notes + reopening_notes(again, len(labels)), warnings)
    if len(again):
        reopen(ws, project_id, again, run.created_by)


def _deltas(sides: list[tuple[Version, Version]], run: StoredRun) -> tuple[Delta, Delta]:
    """A refresh has its worker do this. It is done here when new files come in by way of another job."""
    loaded = {version: version.load() for version in {*sides[0], *sides[1]}}
    (old_a, new_a), (old_b, new_b) = sides
    return deltas((loaded[old_a], loaded[old_b]), (loaded[new_a], loaded[new_b]), run.settings)
