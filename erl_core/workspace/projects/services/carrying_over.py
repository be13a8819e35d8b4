"""Whether a project's answers can follow a source into its next file."""

import filecmp
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.sources import SOURCE
from erl_core.entities.renumbering import is_renumbered
from erl_core.entities.reopening import compared_columns
from erl_core.workspace.core.store.projects import Project, get_project
from erl_core.workspace.core.store.runs import StoredRun, current_run
from erl_core.workspace.core.store.sameness import ids_follow
from erl_core.workspace.core.store.sources import files_of, parts_of
from erl_core.workspace.core.store.versions import OnFiles, Version, all_versions, get_version, versions_of
from erl_core.workspace.core.store.workspace import Workspace, new_id
from erl_core.workspace.review.store.labels import answers_on_source, project_labels


class AnswersCannotFollow(InputError):
    """The project has answers, and nothing says which records of the new file they are about."""


def check_carry_over(
    ws: Workspace, project: Project, name: str, upload: Path, records: Records, *, drop_answers: bool = False
) -> str:
    """The numbering of a source's next file, which is refused if the answers on it could not follow."""
    if not (version_id := project.source(name).version_id):
        return ""
    old, run = get_version(ws, project.id, version_id), current_run(ws, project)
    if run and (linked := files_of(ws, run).get(name, old)).sha256 != old.sha256:
        old = linked
    same_bytes, known_by = filecmp.cmp(old.upload, upload, shallow=False), old.layout.id_columns
    numbering, named = old.numbering, " + ".join(f"“{column}”" for column in known_by)
    if known_by != records.id_columns:
        if same_bytes and run and not project.stack and _same_rows(old.load(), records):
            return numbering
        cause = f"the records of {old.name} are known by {named or 'their row numbers'}, and the new ones would not be"
    elif same_bytes and old.layout.read.sheet == records.read.sheet:
        return numbering
    elif not known_by:
        cause = (
            f"the records of {old.name} are known only by their row numbers, and in a new version a row number may "
            "mean someone else. If a column names them, first choose it as the id on the Data screen, and link"
        )
    elif run and is_renumbered(old.load(), records, compared_in(run, name)):
        numbering, cause = new_id(), f"in {records.name}, the ids in {named} seem to mean other records than they did"
    else:
        return numbering
    answers = answers_on_source(ws, project.id, name) if project.stack else len(project_labels(ws, project.id))
    if answers and not drop_answers:
        raise AnswersCannotFollow(
            f"The answers on {project.task.file(name)} ({answers:,}) cannot be carried over: {cause}. Keep the file as "
            "it is, or go on without them, in the Repeat tab of the Results screen or with erlink refresh "
            "--drop-answers."
        )
    return numbering


def compared_in(run: StoredRun, name: str) -> dict[str, Kind | None]:
    """The columns of a source that bear on a link."""
    if not run.task.clusters:
        return compared_columns(run.settings, "b" if name == "b" else "a")
    compared = compared_columns(run.settings, "a", "b")
    if not run.settings.sources:
        return compared
    mapped = [column for member in run.settings.sources if member.name == name for column in member.columns]
    return {
        own: None if column.of[1:] else compared[column.name]
        for column in mapped
        if column.name in compared
        for own in column.of
    }


def labels_on(ws: Workspace, project_id: str, files: OnFiles) -> Labels:
    """The labels in force, under the ids that these files give their records, as far as anything says which."""
    run, labels = current_run(ws, get_project(ws, project_id)), project_labels(ws, project_id)
    if not run:
        return labels
    pairs, complete = labels.pairs, labels.complete
    before, after = versions_of(ws, project_id, run), versions_of(ws, project_id, files)
    for end, old, new in zip(("a_id", "b_id"), before, after, strict=True):
        if ids_follow(old, new):
            continue
        if (renamed := new_ids(ws, old, new)).empty:
            return Labels.of()
        pairs = pairs.assign(**{end: pairs[end].map(renamed).astype("str")}).dropna(subset=end)
        if len(renamed) < old.size:  # A list of partners may have lost one.
            complete = complete[:0]
        elif end == "a_id":
            complete = pd.Index(renamed.reindex(complete).dropna().array)
    return Labels(pairs, complete)


def stranded_sources(ws: Workspace, stack: Version, parts: Mapping[str, Version]) -> list[str]:
    """The sources of a table of all records whose answers could not follow into these versions."""
    return [name for name in _renumbered(ws, stack, parts) if answers_on_source(ws, stack.project_id, name)]


def new_ids(ws: Workspace, old: Version, new: Version) -> pd.Series:
    """By the old id, where ids do not simply follow.

    Among many sources, those of the other sources stay. Else the old upload must also have been read with the new id.
    """
    if parts := parts_of(ws, new.project_id, new.id):
        return old.ids()[~old.column(SOURCE).isin(_renumbered(ws, old, parts))].to_series()
    for again in all_versions(ws, old.project_id):
        same_upload = (again.source_name, again.sha256) == (old.source_name, old.sha256)
        if same_upload and ids_follow(again, new) and _same_rows(old.load(), again.load()):
            return pd.Series(again.ids().array, old.ids())
    return pd.Series([], dtype="str")


def _renumbered(ws: Workspace, stack: Version, parts: Mapping[str, Version]) -> list[str]:
    before = parts_of(ws, stack.project_id, stack.id)
    return [name for name, old in before.items() if name in parts and not ids_follow(old, parts[name])]


def _same_rows(one: Records, other: Records) -> bool:
    return one.original.equals(other.original)
