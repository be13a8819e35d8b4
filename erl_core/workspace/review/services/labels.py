"""A project's labels: reading them, importing them and correcting links by hand."""

from pathlib import Path

import pandas as pd

from erl_core.domain.tasks import UNIFY
from erl_core.intake.entity_files import with_keys
from erl_core.intake.labels import read_label_rows
from erl_core.workflows.label_files import rows_in_words
from erl_core.workspace.core.services.access import Actor, Role, allow, guarded
from erl_core.workspace.core.services.downloads import Download
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.versions import versions_of
from erl_core.workspace.review.store.judgements import add_corrections, all_corrections, history, undo_corrections
from erl_core.workspace.review.store.labels import (
    Import,
    add_import,
    all_imports,
    project_labels,
    remove_import,
    weighed_answers,
)
from erl_core.workspace.review.store.rows import NOTE_LENGTH

labels_of = guarded(Role.ANALYST, project_labels)
label_imports = guarded(Role.ANALYST, all_imports)
corrections = guarded(Role.ANALYST, all_corrections)


@allow(Role.ANALYST)
def export_labels(actor: Actor, project_id: str) -> Download:
    """A file for `--labels`."""
    table = project_labels(actor.ws, project_id).as_table()
    return Download(f"{get_project(actor.ws, project_id).name} labels.csv", table)


@allow(Role.ANALYST)
def import_labels(actor: Actor, project_id: str, name: str, data: bytes | Path) -> Import:
    """Add a file of labels. It overrules what was said of its pairs. Rows that cannot all hold open a dispute."""
    project = get_project(actor.ws, project_id)
    files = versions_of(actor.ws, project_id, project)
    a_ids, b_ids = (file.ids() for file in files)
    with actor.ws.scratch() as scratch:
        if isinstance(data, bytes):
            (scratch / "labels").write_bytes(data)
            data = scratch / "labels"
        rows = with_keys(data, name)[1] if project.task is UNIFY else data
        _, labels = read_label_rows(rows, a_ids, b_ids, one_file=project.task.clusters, name=name)
    return add_import(actor.ws, project_id, name, labels, actor.name)


@allow(Role.ANALYST)
def import_warnings(actor: Actor, project_id: str) -> dict[str, str]:
    """For each import that has rows in dispute, a sentence that names them."""
    claims = weighed_answers(actor.ws, project_id).contested
    return {
        str(answer): f"{rows_in_words(rows)} cannot all hold, with each other or with other answers."
        for answer, rows in claims.loc[claims["row"] > 0, "row"].groupby(claims["answer"])
    }


@allow(Role.ANALYST)
def withdraw_import(actor: Actor, project_id: str, import_id: str) -> None:
    """Stop counting an import. Whatever it overruled counts again."""
    remove_import(actor.ws, project_id, import_id, actor.name)


@allow(Role.ANALYST)
def correct(actor: Actor, project_id: str, pairs: pd.DataFrame, note: str = "") -> str:
    """Accept or reject pairs (a_id, b_id, match), overruling earlier answers on them. Returns the batch's id."""
    return add_corrections(actor.ws, project_id, pairs, actor.name, note[:NOTE_LENGTH])


@allow(Role.ANALYST)
def undo_correction(actor: Actor, project_id: str, batch: str) -> None:
    undo_corrections(actor.ws, project_id, batch, actor.name)


@allow(Role.ANALYST)
def case_history(actor: Actor, project_id: str, a_id: str) -> pd.DataFrame:
    """Every answer, import, undo and reopening of one case, oldest first. Only managers see audit answers."""
    return history(actor.ws, project_id, a_id, with_audits=actor.may(Role.MANAGER))
