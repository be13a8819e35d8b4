"""Downloads of the result, the unlinked records, the model and the settings."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from erl_core.services.access import Actor
from erl_core.services.refresh.changes import export_changes
from erl_core.services.results.exports import export_result
from erl_core.services.results.merging import export_merged, export_retired
from erl_core.services.results.results import Overview
from erl_core.store.projects import Project
from erl_core.store.versions import Version
from erl_core.ui.data.databases import write_panel
from erl_core.ui.downloads import download_link

FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


def choose_format() -> str:
    """One choice for all the tabs."""
    return st.radio(
        "Format", FORMATS, format_func=FORMATS.__getitem__, horizontal=True, key="format", persist_state="session"
    )


def draw(actor: Actor, project: Project, result: Overview) -> None:
    fmt = choose_format()
    if project.one_file:
        columns: dict = {"a": _columns("Columns to include", result.a)}
    else:
        left, right = st.columns(2)
        with left:
            columns = {"a": _columns("Columns of A to include", result.a)}
        with right:
            columns["b"] = _columns("Columns of B to include", result.b)
        if result.counts.several and result.run.settings.resolve != "all-partners":
            columns["all_partners"] = st.checkbox("All partners: one row for each pair, with its rank")
    with st.container(horizontal=True):
        download_link(
            "Clusters with these columns" if project.one_file else "Links with these columns",
            project.id,
            "links",
            fmt=fmt,
            **columns,
        )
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
    write_panel(actor, project.id, _results(actor, project, columns))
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


def _results(actor: Actor, project: Project, columns: dict[str, Any]) -> dict[str, Callable[[], Any]]:
    title = "Clusters" if project.one_file else "Links"
    results: dict[str, Callable[[], Any]] = {
        f"{title} with these columns": lambda: export_result(actor, project.id, **columns).content
    }
    if project.one_file:
        results["Merged records"] = lambda: export_merged(actor, project.id).content
        results["Retired ids"] = lambda: export_retired(actor, project.id).content
    return results | {"Changes since the last files": lambda: export_changes(actor, project.id).content}


def _columns(label: str, version: Version) -> list[str]:
    return st.multiselect(
        label,
        version.layout.original_columns,
        placeholder="Only the id",
        key=f"export-{version.id}",
        persist_state="session",
    )
