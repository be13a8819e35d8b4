"""The Data screen of a project with many sources, and the way to one from fewer."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from erl_core.domain.errors import InputError
from erl_core.domain.sources import MOST_SOURCES
from erl_core.domain.wording import count
from erl_core.server.shell import current_actor, go, link_to
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.server.widgets.uploads import release_uploads, upload_key
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project, StoredSource
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.contents import file_contents
from erl_core.workspace.projects.screens.fields import KINDS, fields_editor
from erl_core.workspace.projects.screens.upload import file_card, forget_refused
from erl_core.workspace.projects.services import sources as service
from erl_core.workspace.projects.services.fields import project_fields
from erl_core.workspace.projects.services.files import current_files, linked_files
from erl_core.workspace.projects.services.projects import NAME_LENGTH, open_project
from erl_core.workspace.projects.services.widening import widen_project

StartLink = Callable[[Actor, str], object]
_DUPLICATES = "Unticked, an entity never gets two of its records. It was first set by a quick look at the file."


def sources_screen(actor: Actor, project: Project, start_link: StartLink) -> None:
    _add(actor, project)
    project, files = open_project(actor, project.id), current_files(actor, project.id)
    for source in project.sources:
        _line(project, source, files[source.name])
    ready = False
    with st.container(), problems():
        if len(files) == 1:
            st.info("Upload at least one more file.")
        elif lacking := [name for name, version in files.items() if not version]:
            st.info(f"Give “{plain(lacking[0])}” its file, in its tab below.")
        elif files:
            with st.spinner("Pairing the fields"):
                service.combine_sources(actor, project.id)
            ready = True
            with st.container(horizontal=True, vertical_alignment="center"):
                offer_link(actor, project, start_link)
    if not files:
        return
    # The tabs stay as they are when a file does not fit, so that the open one is still that of the file to replace.
    first, *tabs = st.tabs(["Fields", *map(plain, files)], key=f"source-tabs-{[*files]}", on_change="rerun")
    if first.open:
        with first, problems():
            if ready:
                _fields(actor, open_project(actor, project.id), files)
            else:
                st.caption("The fields appear once the files can be put together. Each source has a tab for its file.")
    for tab, (name, version) in zip(tabs, files.items(), strict=True):
        if tab.open:
            with tab:
                file_card(actor, project, name, version)
                if version:
                    file_contents(actor, version)


def take_sources(actor: Actor, project: Project, files: list[tuple[str, bytes]]) -> None:
    """The Data screen then says which of them were refused."""
    for name, data in files:
        try:
            service.upload_source(actor, project.id, name, data)
        except InputError as error:
            st.session_state.setdefault("source-refusals", []).append(str(error))


def another_file(actor: Actor, project: Project) -> None:
    """For a project with one or two files."""
    with st.popover("Add another file", type="tertiary", icon=":material/add:"), st.form("widen", border=False):
        st.caption(
            "This starts a new project, which gives each person or thing one id across all the files. It takes over "
            "how they are read and prepared, and the answers. This project stays as it is."
        )
        given = st.file_uploader("The file to add", key="widen-file")
        with problems():
            if st.form_submit_button("Start the new project", type="primary"):
                if not given:
                    raise InputError("Choose the file to add first.")
                with st.spinner("Reading the file"):
                    wider = widen_project(actor, project.id, given.name, given.getvalue())
                release_uploads("widen-file")
                go("data", wider.id)


def _add(actor: Actor, project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = f"Files, up to {MOST_SOURCES}. Their columns may differ"
        given = st.file_uploader(label, key=upload_key("sources-"), accept_multiple_files=True)
        with st.popover("Add in another way"), st.form("name-source", clear_on_submit=True, border=False), problems():
            st.caption("For a database's table, or a file that must be read in a special way. Its tab takes the file.")
            name = st.text_input("Name of the source", max_chars=NAME_LENGTH)
            if st.form_submit_button("Add the source"):
                service.name_source(actor, project.id, name)
    if given:
        with st.spinner("Reading the files"):
            take_sources(actor, project, [(file.name, file.getvalue()) for file in given])
        release_uploads("sources-")
        st.rerun()
    for refusal in st.session_state.pop("source-refusals", ()):
        st.error(plain(refusal))


def _line(project: Project, source: StoredSource, version: Version | None) -> None:
    name, size, duplicates, remove = st.columns([2.5, 3.5, 2.5, 1.5], vertical_alignment="center")
    name.markdown(f"**{plain(source.name)}**")
    size.text(f"{count(version.size, 'record')} in {version.name}" if version else "No file yet")
    duplicates.checkbox(
        "May hold duplicates",
        not source.unique,
        key=f"duplicates-{source.name}-{source.unique}",
        help=_DUPLICATES,
        on_change=lambda: service.set_unique(current_actor(), project.id, source.name, not source.unique),
    )
    with remove.popover("Remove", type="tertiary", key=f"remove-{source.name}"):
        st.caption(
            "If no run has used it, its records are deleted. Otherwise no answer is lost: earlier runs keep its "
            "records, and going back to one brings it back."
        )
        if st.button(f"Remove {plain(source.name)}", key=f"removing-{source.name}"):
            service.remove_source(current_actor(), project.id, source.name)
            forget_refused(current_actor(), project, source.name)
            st.rerun()


def offer_link(actor: Actor, project: Project, start_link: StartLink) -> None:
    pressed = st.button(project.task.start, type="primary")
    link_to("link", "Or choose how, on the Link screen")
    if pressed:
        start_link(actor, project.id)
        go("link")


def _fields(actor: Actor, project: Project, files: dict[str, Version | None]) -> None:
    fields, members = project_fields(actor, project.id), {one.name: one for one in project.settings.sources or ()}
    rows = [
        [pair.name, KINDS[pair.kind]]
        + [" or ".join(" + ".join(one.mapping[n]) for n in pair.a if n in one.mapping) for one in members.values()]
        for pair in fields
    ]
    # The spaces keep these two titles apart from the name of any source.
    st.dataframe(pd.DataFrame(rows, columns=["Field ", "Compared as ", *members]), hide_index=True, height="content")
    st.caption("Each pair of sources is compared on the fields that both have.")
    with st.expander("Change which columns hold a field"), st.container(horizontal=True, vertical_alignment="bottom"):
        field = st.selectbox("Field", list(dict.fromkeys(name for pair in fields for name in pair.a)))
        source = st.selectbox("In the source", files)
        now = members[source].mapping.get(field, ())
        columns = st.multiselect("Is held by", version.layout.columns if (version := files[source]) else (), now)
        if st.button("Save", disabled=tuple(columns) == now):
            service.map_columns(actor, project.id, source, field, columns)
            st.rerun()
        if st.button("Suggest all afresh", type="tertiary"):
            service.combine_sources(actor, project.id, keep_fields=False)
            st.rerun()
    with st.expander("Add, remove or change fields", key="source-fields", on_change="rerun") as changing:
        if changing.open:
            (stacked,) = linked_files(actor, project.id)
            fields_editor(actor, project, fields, stacked, stacked)
