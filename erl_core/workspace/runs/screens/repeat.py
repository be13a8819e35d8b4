"""Linking the next version of a file, and what that changed."""

from datetime import datetime
from itertools import cycle
from typing import Any

import streamlit as st

from erl_core.server.downloads import download_link
from erl_core.server.shell import current_actor
from erl_core.server.widgets.jobs import job_panel
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import moment, plain
from erl_core.server.widgets.uploads import release_uploads
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.databases import choose_table
from erl_core.workspace.projects.services.carrying_over import AnswersCannotFollow
from erl_core.workspace.projects.services.databases import origins, table_address
from erl_core.workspace.projects.services.files import current_files, folder_files, folder_path
from erl_core.workspace.results.screens.exports import chosen_format
from erl_core.workspace.results.services.changes import Changes, latest_changes, sizes
from erl_core.workspace.results.services.results import Overview
from erl_core.workspace.results.store.results import PAGE_SIZE
from erl_core.workspace.runs.services.repeating import NewFile, discard_refresh, start_refresh
from erl_core.workspace.runs.services.runs import use_run

NAMING = 3
"""The compared columns that stand beside each id at first."""


def draw(actor: Actor, project: Project, result: Overview) -> None:
    if job_panel(actor, project.id, kinds=("refresh",)):
        return
    if changes := latest_changes(actor, project.id):
        with st.container(border=True):
            if changes.since is None:
                _waiting(actor, project, changes)
                return
            _in_force(project, changes, changes.since)
    st.write(
        "Give the next version of a file, or rows to add to it. It is linked with the same settings, model and "
        "answers, and clerks are asked only about what is new or has changed. You see what would change before "
        "it comes into force."
    )
    files = {}
    for column, version in zip(cycle(st.columns(2)), filter(None, current_files(actor, project.id).values())):
        with column:
            if file := _new_file(actor, project, version):
                files[version.source_name] = file
    behind = not result.run.is_on_files_of(project)
    # A second, differently worded press is needed before any answer is given up.
    refused = st.session_state.get("refused")
    with st.container(horizontal=True):
        pressed = st.button("Link the new version", type="primary", disabled=not (files or behind))
        dropping = bool(refused and files) and st.button("Go on without the answers")
    if pressed or dropping:
        with problems():
            try:
                start_refresh(actor, project.id, files, drop_answers=dropping, preview=True)
                st.session_state["refused"] = None
                release_uploads("next-")
            except AnswersCannotFollow as error:
                st.session_state["refused"] = str(error)
            st.rerun()
    if refused and files:
        st.error(plain(refused))


def _new_file(actor: Actor, project: Project, version: Version) -> NewFile | None:
    name = version.source_name
    which = plain(project.task.file(name))
    key = f"{name}-{project.a_version}-{project.b_version}"
    upload = st.file_uploader(f"New version of {which} ({plain(version.name)})", key=f"next-{key}")
    listed = folder_files(actor)
    chosen = st.selectbox("Or from the server's folder", listed, None, key=f"folder-{key}") if listed else None
    table = choose_table(actor, which, key)
    if origin := origins(actor, project.id).get(name):
        again = st.checkbox(
            f"Read {plain('#'.join(origin))} again", True, f"again-{key}", disabled=bool(upload or chosen or table)
        )
        table = table or (origin if again else None)
    append = st.checkbox(f"Add these rows to {which}, rather than replace it", key=f"append-{key}")
    if upload:
        return NewFile(upload.name, upload.getvalue(), append)
    if table and not chosen:
        with problems():
            return NewFile.of(table_address(actor, *table), append)
    return NewFile((path := folder_path(actor, chosen)).name, path, append) if chosen else None


def _waiting(actor: Actor, project: Project, changes: Changes) -> None:
    st.markdown(
        "**The new files are linked, and not yet in force. They would make {new:,} new, {changed:,} changed and "
        "{withdrawn:,} withdrawn links.**".format(**changes.counts)
    )
    figures = sizes(actor, project.id, changes)
    for column, (label, (before, after)) in zip(st.columns(4), figures.items(), strict=False):
        column.metric(label, f"{after:,}", f"from {before:,}", delta_color="off", delta_arrow="off")
    _notes(changes)
    with st.container(horizontal=True):
        st.button("Put it in force", type="primary", on_click=_decide, args=(project.id, changes.after.run.id))
        st.button("Keep the earlier files", on_click=_decide, args=(project.id, None))
    _tables(project, changes)


def _decide(project_id: str, run_id: str | None) -> None:
    if run_id:
        use_run(current_actor(), project_id, run_id)
    else:
        discard_refresh(current_actor(), project_id)


def _in_force(project: Project, changes: Changes, since: datetime) -> None:
    st.markdown(
        "**The latest files have been in force since {when}. They made {new:,} new, {changed:,} changed and "
        "{withdrawn:,} withdrawn links.**".format(when=moment(since), **changes.counts)
    )
    _notes(changes)
    _tables(project, changes)


def _notes(changes: Changes) -> None:
    for warning in changes.warnings:
        st.warning(plain(warning))
    st.markdown("\n".join(f"- {plain(note)}" for note in changes.notes))


def _tables(project: Project, changes: Changes) -> None:
    columns: dict[str, Any] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for side in project.task.sides:
            label = f"{project.task.of_side('Columns', side)} to include"
            choices = getattr(changes.after, side).layout.original_columns
            compared = {name for pair in changes.after.run.settings.fields for name in getattr(pair, side)}
            named = [name for name in choices if name in compared][:NAMING]
            columns[side] = st.multiselect(label, choices, named, placeholder="Only the id", key=f"changes-{side}")
        download_link("Download the changes", project.id, "changes", fmt=chosen_format(), **columns)
    for title, table in (
        ("The first of the changes", changes.links),
        ("The first answers to ask again", changes.reopened),
    ):
        if table is not None and len(table):
            with st.expander(title):
                st.dataframe(changes.named(table.head(PAGE_SIZE), **columns), hide_index=True)
