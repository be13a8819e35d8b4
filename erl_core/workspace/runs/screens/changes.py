"""The links that new files changed, or that a draft would change."""

from typing import Any

import streamlit as st

from erl_core.server.downloads import download_link
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.projects.services.outputs import carried_columns
from erl_core.workspace.results.screens.exports import chosen_format
from erl_core.workspace.results.services.changes import Changes
from erl_core.workspace.results.store.results import PAGE_SIZE

NAMING = 3
"""The compared columns that stand beside each id at first."""


def change_notes(changes: Changes) -> None:
    for warning in changes.warnings:
        st.warning(plain(warning))
    st.markdown("\n".join(f"- {plain(note)}" for note in changes.notes))


def change_tables(actor: Actor, project: Project, changes: Changes) -> None:
    columns: dict[str, Any] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for side in project.task.sides:
            label = f"{project.task.of_side('Columns', side)} to include"
            version = getattr(changes.after, side)
            compared = {name for pair in changes.after.run.settings.fields for name in getattr(pair, side)}
            named = [name for name in carried_columns(actor, project.id, version) if name in compared][:NAMING]
            choices = version.layout.original_columns
            columns[side] = st.multiselect(label, choices, named, placeholder="Only the id", key=f"changes-{side}")
        download_link("Download the changes", project.id, "changes", fmt=chosen_format(), **columns)
    for title, table in (
        ("The first of the changes", changes.links),
        ("The first answers to ask again", changes.reopened),
    ):
        if table is not None and len(table):
            with st.expander(title):
                st.dataframe(changes.named(table.head(PAGE_SIZE), **columns), hide_index=True)
