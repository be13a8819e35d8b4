"""Linking the next version of a file, and what that changed."""

from itertools import cycle

import streamlit as st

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
from erl_core.workspace.results.services.changes import latest_changes
from erl_core.workspace.results.services.results import Overview
from erl_core.workspace.runs.screens.changes import change_notes, change_tables
from erl_core.workspace.runs.services.repeating import NewFile, start_refresh


def draw(actor: Actor, project: Project, result: Overview) -> None:
    if job_panel(actor, project.id, kinds=("refresh",)):
        return
    if changes := latest_changes(actor, project.id):
        if changes.since is None:
            st.write("A draft waits above. Put it in force or discard it, and then give the next files here.")
            return
        with st.container(border=True):
            st.markdown(
                "**The latest files have been in force since {when}. They made {new:,} new, {changed:,} changed and "
                "{withdrawn:,} withdrawn links.**".format(when=moment(changes.since), **changes.counts)
            )
            change_notes(changes)
            change_tables(actor, project, changes)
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
