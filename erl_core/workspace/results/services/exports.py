"""The result and the model as files."""

import io
import zipfile
from collections.abc import Iterator

import pandas as pd

from erl_core.domain.sources import KEY
from erl_core.domain.tasks import DEDUPE, UNIFY
from erl_core.intake.entity_files import as_entities
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.downloads import Download, Format
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.versions import Side
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.store.outputs import left_out_columns
from erl_core.workspace.results.services.households import with_households
from erl_core.workspace.results.services.results import final_result
from erl_core.workspace.results.store.entities import note_changes
from erl_core.workspace.results.store.exports import result_batches, unlinked_batches
from erl_core.workspace.results.store.final import Final


@allow(Role.ANALYST)
def result_tables(
    actor: Actor,
    project_id: str,
    a_columns: tuple[str, ...] = (),
    b_columns: tuple[str, ...] = (),
    all_partners: bool = False,
) -> Iterator[pd.DataFrame]:
    """The final links, clusters or entities in batches, with a status and any original columns."""
    note_changes(actor.ws, project_id)
    final = final_result(actor, project_id)
    tables = tables_of(actor.ws, final, a_columns, b_columns, all_partners)
    return with_households(actor, project_id, tables) if final.run.task is DEDUPE else tables


def tables_of(
    ws: Workspace, final: Final, a_columns: tuple[str, ...], b_columns: tuple[str, ...], all_partners: bool = False
) -> Iterator[pd.DataFrame]:
    if final.run.task is not UNIFY:
        return result_batches(ws, final, a_columns, b_columns, all_partners)
    carried = tuple(name for name in a_columns if name not in KEY)
    return map(as_entities, result_batches(ws, final, carried, b_columns, all_partners))


@allow(Role.ANALYST)
def export_result(
    actor: Actor,
    project_id: str,
    fmt: Format = "csv",
    a: tuple[str, ...] = (),
    b: tuple[str, ...] = (),
    all_partners: bool = False,
) -> Download:
    name = run_in_force(actor.ws, project_id).task.result
    return Download(f"{name}.{fmt}", result_tables(actor, project_id, a, b, all_partners))


@allow(Role.ANALYST)
def export_unlinked(actor: Actor, project_id: str, side: Side = "a", fmt: Format = "csv") -> Download:
    final, without = final_result(actor, project_id), left_out_columns(actor.ws, project_id, side)
    return Download(f"unlinked-{side}.{fmt}", unlinked_batches(actor.ws, final, side, without))


@allow(Role.ANALYST)
def export_model(actor: Actor, project_id: str) -> Download:
    """The folder that `--model` takes, zipped."""
    folder, content = run_in_force(actor.ws, project_id).model_folder, io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for file in sorted(folder.iterdir()):
            archive.write(file, f"model/{file.name}")
    return Download("model.zip", content.getvalue())
