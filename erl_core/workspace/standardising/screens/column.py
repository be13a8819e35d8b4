"""Choose the column, propose its standards, and download them."""

from functools import partial

import streamlit as st

from erl_core.domain.tasks import UNIFY
from erl_core.domain.wording import count
from erl_core.server.downloads import download_link
from erl_core.server.shell import link_to
from erl_core.server.widgets.jobs import job_panel
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.server.widgets.uploads import release_uploads
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.upload import file_card
from erl_core.workspace.projects.services.files import current_files
from erl_core.workspace.results.screens.exports import chosen_format, format_choice
from erl_core.workspace.standardising.screens import groups
from erl_core.workspace.standardising.services.standards import (
    PROPOSE,
    Standards,
    forget_mapping,
    import_mapping,
    standardised_columns,
    standards_of,
    start_proposing,
)


def draw(actor: Actor, project: Project) -> None:
    files = current_files(actor, project.id)
    versions = [version for version in files.values() if version]
    if not versions:
        st.write("Give each value of a column one standard spelling, such as “Acme Ltd” for “ACME LIMTED”.")
        _file(actor, project, next(iter(files), ""), None)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = {one.id: f"{one.source_name}: {one.name}" for one in versions}
        chosen = st.selectbox("File", names, format_func=names.__getitem__, width=220) if versions[1:] else None
        version = next((one for one in versions if one.id == chosen), versions[0])
        column = _column(version, standardised_columns(actor, project.id))
        actions = st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="right")
    if st.session_state.get("standards-of") != (version.id, column):
        st.session_state.update({"standards-of": (version.id, column), "standard-news": "", "standard-shown": None})
    if job_panel(actor, project.id, kinds=(PROPOSE.name,), quiet=True):
        return
    with problems():
        standards = standards_of(actor, project.id, version.id, column)
        if standards.unmapped:
            _propose(actor, version, column, standards)
        else:
            with actions:
                _downloads(version, column)
            here = standards.table[standards.table["rows"] > 0]
            st.write(
                f"{count(int(here['rows'].sum()), 'row')} of {plain(version.name)}: {count(len(here), 'value')} in "
                f"{count(here['standard'].nunique(), 'group')}. Click a group to change it."
            )
            groups.draw(project.id, column, standards)
    st.subheader("The next file", anchor=False)
    st.caption("Replace the file, and the standards stay. Only its new values will need a look.")
    _file(actor, project, version.source_name, version)
    _whole_mapping(actor, project.id, column)


def _file(actor: Actor, project: Project, name: str, version: Version | None) -> None:
    if project.task is UNIFY:
        link_to("data", "Upload files on the Data screen")
    else:
        file_card(actor, project, name, version, role=False)


def _column(version: Version, mapped: list[str]) -> str:
    """At first one that has standards, or else one of words."""
    layout = version.layout
    worded = [one.name for one in layout.profiles if one.kind.has_words and one.name not in layout.id_columns]
    first = next(name for name in (*mapped, *worded, *layout.columns) if name in layout.columns)
    key = f"standardised-{layout.columns}"
    return str(st.selectbox("Column", layout.columns, layout.columns.index(first), key=key, width=220))


def _propose(actor: Actor, version: Version, column: str, standards: Standards) -> None:
    known, new = int((standards.table["rows"] > 0).sum()), count(standards.unmapped, "value")
    if standards.table.empty:
        st.write(f"“{plain(column)}” has {new}. erlink groups their spellings, and proposes one for each group.")
    elif known:
        st.write(f"{plain(version.name)} has {count(known, 'value')} with a standard already, and {new} without.")
    else:
        st.warning(f"None of the {new} of {plain(version.name)} is in the mapping. Check that it is the right file.")
    if st.button("Propose standards", type="primary"):
        start_proposing(actor, version.project_id, version.id, column)
        st.rerun()


def _downloads(version: Version, column: str) -> None:
    format_choice()
    link = partial(download_link, version=version.id, column=column, fmt=chosen_format())
    link("Mapping", version.project_id, "mapping")
    link("File with a new column", version.project_id, "standardised", type="primary")


def _whole_mapping(actor: Actor, project_id: str, column: str) -> None:
    turn = st.session_state.get("mapping-turn", 0)
    with st.expander("Use a mapping from a file, or start again", key=f"whole-mapping-{turn}"), problems():
        given = st.file_uploader("A mapping, with the columns value and standard", key=f"mapping-upload-{turn}")
        if given:
            import_mapping(actor, project_id, column, given.name, given.getvalue())
            release_uploads("mapping-upload-")
        forgotten = False
        if column in standardised_columns(actor, project_id):
            sure = st.checkbox(plain(f"Delete all standards of “{column}”, and my changes"), key=f"forget-{turn}")
            if forgotten := st.button("Start again", disabled=not sure):
                forget_mapping(actor, project_id, column)
        if given or forgotten:
            st.session_state.update({"mapping-turn": turn + 1, "standard-news": ""})
            st.rerun()
