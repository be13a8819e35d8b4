"""Downloads of the result, the unlinked records, the model and the settings."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from erl_core.server.downloads import download_link
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.databases import write_panel
from erl_core.workspace.results.services.changes import export_changes
from erl_core.workspace.results.services.exports import export_result
from erl_core.workspace.results.services.merging import export_merged, export_retired
from erl_core.workspace.results.services.results import Overview

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


def download_button(project: Project, result: Overview) -> None:
    """The one download of the result, beside the format that every tab's downloads follow."""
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
    download_link(_label(project), project.id, "links", type="primary", fmt=chosen_format(), **chosen_columns(result))


def chosen_format() -> str:
    return st.session_state.get("format", "csv")


def chosen_columns(result: Overview) -> dict[str, Any]:
    """All of them, until some are taken out under Export."""
    return {
        side: st.session_state.get(f"export-{version.id}", list(version.layout.original_columns))
        for side, version in _files(result).items()
    }


def draw(actor: Actor, project: Project, result: Overview) -> None:
    fmt, files = chosen_format(), _files(result)
    st.write(f"“{_label(project)}”, above, carries these columns.")
    for cell, (side, version) in zip(st.columns(len(files)), files.items(), strict=True):
        cell.multiselect(
            "Columns to include" if project.one_file else f"Columns of {side.upper()} to include",
            version.layout.original_columns,
            version.layout.original_columns,
            placeholder="Only the id",
            wrap=True,
            key=f"export-{version.id}",
            persist_state="session",
        )
    with st.container(horizontal=True):
        download_link(
            "Records without a duplicate" if project.one_file else "Unlinked records of A",
            project.id,
            "unlinked",
            side="a",
            fmt=fmt,
        )
        if not project.one_file:
            download_link("Unlinked records of B", project.id, "unlinked", side="b", fmt=fmt)
    st.caption(
        "Values are as they stood in the file. The status column tells a record that is awaiting review from a "
        "confirmed non-match, and from one that the model left unlinked."
    )
    write_panel(actor, project.id, _results(actor, project, result))
    st.subheader("For the command line", anchor=False)
    with st.container(horizontal=True):
        download_link("Saved model", project.id, "model")
        download_link("Settings", project.id, "settings")
    command = "dedupe FILE --out clusters.csv" if project.one_file else "link A B --out links.csv"
    command = "unify FILE FILE... --out entities.csv" if project.many_files else command
    st.caption(
        f"Unzip the model, then apply it to other files with `erlink {command} --model model`. "
        "The settings go to `--config`."
    )


def _results(actor: Actor, project: Project, result: Overview) -> dict[str, Callable[[], Any]]:
    title, columns = "Clusters" if project.one_file else "Links", chosen_columns(result)
    results: dict[str, Callable[[], Any]] = {
        f"{title} with these columns": lambda: export_result(actor, project.id, **columns).content
    }
    if result.counts.several:
        results["All partners"] = lambda: export_result(actor, project.id, **columns, all_partners=True).content
    if project.one_file:
        results["Merged records"] = lambda: export_merged(actor, project.id).content
        results["Retired ids"] = lambda: export_retired(actor, project.id).content
    return results | {"Changes since the last files": lambda: export_changes(actor, project.id).content}


def _label(project: Project) -> str:
    return f"Download {'entities' if project.many_files else 'clusters' if project.one_file else 'links'}"


def _files(result: Overview) -> dict[str, Version]:
    return {"a": result.a} if result.run.one_file else {"a": result.a, "b": result.b}
