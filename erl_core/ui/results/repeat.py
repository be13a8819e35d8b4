"""Linking the next version of a file, and what that changed."""

import streamlit as st

from erl_core.services.access import Actor
from erl_core.services.data.databases import origins, table_address
from erl_core.services.data.files import folder_files, folder_path
from erl_core.services.refresh.repeating import AnswersCannotFollow, Changes, NewFile, latest_changes, start_refresh
from erl_core.services.results.results import Overview
from erl_core.store.projects import Project
from erl_core.store.results import PAGE_SIZE
from erl_core.store.versions import Version
from erl_core.ui.data.databases import choose_table
from erl_core.ui.downloads import download_link
from erl_core.ui.jobs import job_panel
from erl_core.ui.problems import problems
from erl_core.ui.results.exports import choose_format
from erl_core.ui.text import moment, plain
from erl_core.ui.uploads import release_uploads


def draw(actor: Actor, project: Project, result: Overview) -> None:
    if job_panel(actor, project.id, kinds=("refresh",)):
        return
    if changes := latest_changes(actor, project.id):
        with st.container(border=True):
            _changes(project, changes)
    st.write(
        "Give the next version of a file, or rows to add to it. It is linked with the same settings, model and "
        "answers, and clerks are asked only about what is new or has changed."
    )
    files = []
    for column, version in zip(st.columns(2), [result.a] if project.one_file else [result.a, result.b], strict=False):
        with column:
            files.append(_new_file(actor, project, version))
    behind = (project.a_version, project.b_version) != (result.run.a_version, result.run.b_version)
    # A second, differently worded press is needed before any answer is given up.
    refused = st.session_state.get("refused")
    with st.container(horizontal=True):
        pressed = st.button("Link the new version", type="primary", disabled=not (any(files) or behind))
        dropping = bool(refused and any(files)) and st.button("Go on without the answers")
    if pressed or dropping:
        with problems():
            try:
                start_refresh(actor, project.id, *files, drop_answers=dropping)
                st.session_state["refused"] = None
                release_uploads("next-")
            except AnswersCannotFollow as error:
                st.session_state["refused"] = str(error)
            st.rerun()
    if refused and any(files):
        st.error(plain(refused))


def _new_file(actor: Actor, project: Project, version: Version) -> NewFile | None:
    which = "the file" if project.one_file else f"file {version.side.upper()}"
    key = f"{version.side}-{project.a_version}-{project.b_version}"
    upload = st.file_uploader(f"New version of {which} ({plain(version.name)})", key=f"next-{key}")
    listed = folder_files(actor)
    chosen = st.selectbox("Or from the server's folder", listed, None, key=f"folder-{key}") if listed else None
    table = choose_table(actor, which, key)
    if origin := origins(actor, project.id).get(version.side):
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


def _changes(project: Project, changes: Changes) -> None:
    repeat = changes.repeat
    st.markdown(
        "**Links since the files of before {when}: {new:,} new, {changed:,} changed, {withdrawn:,} withdrawn.**".format(
            when=moment(repeat.created_at), **changes.counts
        )
    )
    for warning in repeat.warnings:
        st.warning(plain(warning))
    st.markdown("\n".join(f"- {plain(note)}" for note in repeat.notes))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        download_link("Download the changes", project.id, "changes", fmt=choose_format())
    if len(changes.links):
        with st.expander("The first of them"):
            st.dataframe(changes.links.head(PAGE_SIZE), hide_index=True)
