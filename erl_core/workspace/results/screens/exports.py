"""Downloads of the result, the unlinked records, the model and the settings."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from erl_core.server.downloads import download_link
from erl_core.server.shell import current_actor
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.databases import write_panel
from erl_core.workspace.projects.services.outputs import carried_columns, choose_columns
from erl_core.workspace.results.services.changes import export_changes
from erl_core.workspace.results.services.exports import export_result
from erl_core.workspace.results.services.merging import export_merged, export_retired
from erl_core.workspace.results.services.results import Overview

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


def download_button(project: Project, result: Overview) -> None:
    """The one download of the result, beside the format that every tab's downloads follow."""
    format_choice()
    label = f"Download {project.task.result}"
    download_link(label, project.id, "links", type="primary", fmt=chosen_format(), **chosen_columns(result))


def format_choice() -> None:
    st.segmented_control(
        "Format",
        FORMATS,
        default="csv",
        required=True,
        format_func=FORMATS.__getitem__,
        key="format",
        persist_state="session",
        label_visibility="collapsed",
    )


def chosen_format() -> str:
    return st.session_state.get("format", "csv")


def chosen_columns(result: Overview) -> dict[str, Any]:
    return {side: carried_columns(current_actor(), one.project_id, one) for side, one in _files(result).items()}


def _choose(version: Version, side: str, key: str) -> None:
    choose_columns(current_actor(), version.project_id, side, version.layout.original_columns, st.session_state[key])


def draw(actor: Actor, project: Project, result: Overview) -> None:
    fmt, files, task = chosen_format(), _files(result), project.task
    st.write(f"“Download {task.result}”, above, carries these columns.")
    for cell, (side, version) in zip(st.columns(len(files)), files.items(), strict=True):
        st.session_state[key := f"export-{version.id}"] = list(chosen_columns(result)[side])
        cell.multiselect(
            f"{task.of_side('Columns', side)} to include",
            version.layout.original_columns,
            placeholder="Only the id",
            wrap=True,
            key=key,
            on_change=_choose,
            args=(version, side, key),
        )
    with st.container(horizontal=True):
        for side, label in zip(files, (task.unlinked, "Unlinked records of B"), strict=False):
            download_link(label, project.id, "unlinked", side=side, fmt=fmt)
    st.caption(
        "Values are as they stood in the file. The status column tells a record that is awaiting review from a "
        "confirmed non-match, and from one that the model left unlinked."
    )
    write_panel(actor, project.id, _results(actor, project, result))
    st.subheader("For the command line", anchor=False)
    with st.container(horizontal=True):
        download_link("Saved model", project.id, "model")
        download_link("Settings", project.id, "settings")
    st.caption(
        f"Unzip the model, then apply it to other files with `erlink {task.command} --out {task.result}.csv "
        "--model model`. The settings go to `--config`."
    )


def _results(actor: Actor, project: Project, result: Overview) -> dict[str, Callable[[], Any]]:
    title, columns = project.task.result.capitalize(), chosen_columns(result)
    results: dict[str, Callable[[], Any]] = {
        f"{title} with these columns": lambda: export_result(actor, project.id, **columns).content
    }
    if result.counts.several:
        results["All partners"] = lambda: export_result(actor, project.id, **columns, all_partners=True).content
    if project.task.clusters:
        results["Merged records"] = lambda: export_merged(actor, project.id).content
        results["Retired ids"] = lambda: export_retired(actor, project.id).content
    return results | {"Changes since the last files": lambda: export_changes(actor, project.id).content}


def _files(result: Overview) -> dict[str, Version]:
    return dict(zip(result.run.task.sides, (result.a, result.b), strict=False))
