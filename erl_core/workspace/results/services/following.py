"""What follows a project from one run to the next: its cluster ids and its answers.

New files never cancel an answer. A case is reopened while its records differ from those that its last answer was
given on, so going back to earlier files closes it again.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.labels import Labels
from erl_core.entities.reopening import reopened
from erl_core.linkage.deciding.claims import ClaimStatus
from erl_core.workflows.comparing_versions import deltas
from erl_core.workspace.core.store.additions import added_ids
from erl_core.workspace.core.store.projects import all_projects, get_project
from erl_core.workspace.core.store.runs import StoredRun, get_run, keep_cluster_ids
from erl_core.workspace.core.store.sameness import foreign_versions, ids_follow, same_reading
from erl_core.workspace.core.store.sources import parts_of
from erl_core.workspace.core.store.versions import Version, all_versions, get_version, versions_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.carrying_over import labels_on, new_ids, stranded_sources
from erl_core.workspace.results.services.repeat_notes import (
    column_warnings,
    dequeued_notes,
    file_notes,
    rate_warnings,
    reopening_notes,
)
from erl_core.workspace.results.store.final import candidates_of, final_of
from erl_core.workspace.results.store.repeats import add_repeat, is_followed
from erl_core.workspace.results.store.results import final_cluster_ids
from erl_core.workspace.review.store.labels import add_import, claims_on, weighed_answers
from erl_core.workspace.review.store.queue import run_cases
from erl_core.workspace.review.store.reopening import is_checked, set_reopened


@dataclass(frozen=True, eq=False)
class Report:
    """What a run on new files means for the project."""

    notes: list[str]
    warnings: list[str]
    reopened: pd.DataFrame


def name_clusters(ws: Workspace, project_id: str, written: Path, version_id: str) -> None:
    """Give the clusters of a run that is about to be stored the ids that users know them by."""
    project = get_project(ws, project_id)
    if not (project.task.clusters and project.run_id):
        return
    before, new = final_of(ws, get_run(ws, project_id, project.run_id)), get_version(ws, project_id, version_id)
    if ids_follow(before.a, new):
        keep_cluster_ids(written, final_cluster_ids(ws, before))
    elif project.stack:
        keep_cluster_ids(written, final_cluster_ids(ws, before)[new_ids(ws, before.a, new).index])


def follow_versions(ws: Workspace, run: StoredRun) -> None:
    """Before a run comes into force, check the answers against its files. The first time, note what changed."""
    if previous_id := get_project(ws, run.project_id).run_id:
        previous = get_run(ws, run.project_id, previous_id)
        old, new = _sides(ws, previous, run)[0]
        if ids_follow(old, new) and (stranded := stranded_sources(ws, old, parts_of(ws, run.project_id, new.id))):
            raise InputError(
                f"The project's answers on {stranded[0]} cannot follow into run {run.number}, since no id says which "
                "record is which in both. To go on without them, give its file again under Repeat."
            )
        _rename_answers(ws, previous, run)
        is_new = run.reason == "refresh" or not all(same_reading(*side) for side in _sides(ws, previous, run))
        if is_new and previous.number < run.number and not is_followed(ws, run):
            report = report_on(ws, previous, run)
            add_repeat(ws, final_of(ws, previous), run, report.notes, report.warnings)
    check_answers(ws, run)


def check_answers(ws: Workspace, run: StoredRun) -> None:
    """Reopen just the cases that this run's files put in doubt."""
    if not is_checked(ws, run):
        linked = {source.name for source in get_project(ws, run.project_id).linked}
        foreign = foreign_versions(ws, run, [v.id for v in all_versions(ws, run.project_id) if v.source_name in linked])
        set_reopened(ws, run, _in_doubt(ws, run), foreign)


def check_all_answers(ws: Workspace) -> None:
    """For a workspace that an earlier release wrote. A project with damaged files must not keep the others shut."""
    for project in all_projects(ws):
        if project.run_id:
            with suppress(ErlinkError, OSError, ValueError):
                check_answers(ws, get_run(ws, project.id, project.run_id))


def report_on(ws: Workspace, previous: StoredRun, run: StoredRun) -> Report:
    sides = _sides(ws, previous, run)
    files = [(place, old, new) for place, (old, new) in enumerate(sides[: len(run.task.sides)]) if old != new]
    warnings = [warning for _, old, new in files for warning in column_warnings(old, new)]
    warnings += rate_warnings(previous, run, *sides[0])
    notes = []
    if all(ids_follow(*side) for side in sides):
        changes = deltas(ws.folder(run.project_id), previous.versions, run.versions, run.settings)
        notes = [note for place, _, new in files for note in file_notes(new, changes[place])]
        notes += [note for _, _, new in files for note in _added_notes(ws, new)]
    else:
        warnings.append("Records are not known by the same id in both versions, so the list of changes may mislead.")
    answered, kept = weighed_answers(ws, run.project_id, previous.id).labels, labels_on(ws, run.project_id, run)
    again = _in_doubt(ws, run)
    notes += reopening_notes(again, len(answered), len(kept))
    was, now = (run_cases(ws, one, everything=False)["a_id"] for one in (previous, run))
    return Report(notes + dequeued_notes(int((~was.isin(now) & ~was.isin(answered.a_ids)).sum())), warnings, again)


def answered_versions(ws: Workspace, run: StoredRun) -> dict[tuple[str, str], list[str]]:
    """The A ids by the versions of their last answer. Cleaning a file changes no record, so its last reading counts."""
    versions = {version.id: version for version in all_versions(ws, run.project_id)}
    last = claims_on(ws, run).sort_values("seq").drop_duplicates("a_id", keep="last")

    def reading(version_id: str) -> str:
        own = versions[version_id]
        alike = [one for one in versions.values() if one.source_name == own.source_name and same_reading(one, own)]
        return next((one.id for one in alike if one.id in run.versions), alike[0].id)

    found: dict[tuple[str, str], list[str]] = {}
    for (a_version, b_version), a_ids in last.groupby(["a_version", "b_version"])["a_id"]:
        found.setdefault((reading(a_version), reading(b_version)), []).extend(a_ids)
    return found


def _rename_answers(ws: Workspace, previous: StoredRun, run: StoredRun) -> None:
    """Where a file was read with another id, the answers are given again under the new ids."""
    if all(ids_follow(*side) for side in _sides(ws, previous, run)):
        return
    labels, there = labels_on(ws, run.project_id, run), weighed_answers(ws, run.project_id, run.id).labels
    pairs = labels.pairs.merge(there.pairs[["a_id", "b_id", "match"]], how="left_anti")
    if len(lacking := Labels(pairs.astype({"match": bool}), labels.complete.difference(there.complete))):
        add_import(ws, run.project_id, f"Answers under the ids of run {previous.number}", lacking, run.created_by)


def _added_notes(ws: Workspace, version: Version) -> list[str]:
    counts = {
        one.name: len(added_ids(ws, one)) for one in parts_of(ws, version.project_id, version.id).values() or [version]
    }
    return [f"{name} keeps the records that lookups added ({size:,})." for name, size in counts.items() if size]


def _in_doubt(ws: Workspace, run: StoredRun) -> pd.DataFrame:
    weighed = weighed_answers(ws, run.project_id, run.id)
    labels = Labels(weighed.claims[weighed.claims["standing"] == ClaimStatus.IN_FORCE], weighed.labels.complete)
    found = [pd.DataFrame({"a_id": [], "reason": []}, dtype="str")]
    for versions, a_ids in answered_versions(ws, run).items():
        if versions != run.versions:
            changes = deltas(ws.folder(run.project_id), versions, run.versions, run.settings)
            found.append(reopened(labels.only(a_ids), *changes, candidates_of(ws, run, a_ids)))
    return pd.concat(found, ignore_index=True)


def _sides(ws: Workspace, previous: StoredRun, run: StoredRun) -> list[tuple[Version, Version]]:
    return list(zip(versions_of(ws, run.project_id, previous), versions_of(ws, run.project_id, run), strict=True))
