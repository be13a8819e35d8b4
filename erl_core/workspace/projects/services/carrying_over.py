"""Whether a project's answers can follow a source into its next file."""

import filecmp
from pathlib import Path

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import Version, get_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.labels import answers_on_source, project_labels


class AnswersCannotFollow(InputError):
    """The project has answers, and nothing says which records of the new file they are about."""


def check_carry_over(
    ws: Workspace, project: Project, name: str, upload: Path, records: Records, *, drop_answers: bool = False
) -> None:
    """Refuse a source's next file if the answers could not follow into it. Among many sources none can be dropped."""
    if not (version_id := project.source(name).version_id):
        return
    old = get_version(ws, project.id, version_id)
    if old.layout.id_columns == records.id_columns and (
        records.id_columns or filecmp.cmp(old.upload, upload, shallow=False)
    ):
        return
    if project.stack:
        check_unanswered(ws, old, records.name)
    elif not drop_answers and (answers := len(project_labels(ws, project.id))):
        known_by = " + ".join(f"“{name}”" for name in old.layout.id_columns)
        if filecmp.cmp(old.upload, upload, shallow=False):
            raise AnswersCannotFollow(
                f"The id of {old.name} cannot change, since the project's answers ({answers:,}) name its records by "
                f"{known_by or 'their row numbers'}. For another id, choose it in a new project, before any review."
            )
        cause = f"by {known_by}, and the new ones would not be"
        if not known_by:
            cause = "only by their row numbers, and in a new version a row number may mean someone else"
        raise AnswersCannotFollow(
            f"The project's answers ({answers:,}) cannot be carried over: the records of {old.name} are known {cause}. "
            "Keep the file as it is, or go on without the answers, in the Repeat tab of the Results screen or with "
            "erlink refresh --drop-answers."
        )


def check_unanswered(ws: Workspace, old: Version, new: str) -> None:
    if answers_on_source(ws, old.project_id, old.source_name):
        raise InputError(
            f"The project's answers on {old.source_name} cannot follow into {new}, since no id says which record is "
            "which in both. Keep the earlier file, or add this one as a source with another name."
        )
