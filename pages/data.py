"""Upload the files, check how they were read, and confirm the fields to compare."""

import streamlit as st

from erl_core.domain.settings.fields import FieldPair
from erl_core.services.data.fields import project_fields
from erl_core.services.data.files import current_files
from erl_core.services.runs.linking import start_link
from erl_core.ui.data.contents import file_contents
from erl_core.ui.data.fields import fields_editor
from erl_core.ui.data.sources import another_file, sources_screen
from erl_core.ui.data.upload import file_card, file_title
from erl_core.ui.problems import problems
from erl_core.ui.shell import go, link_to, open_page

actor, project = open_page("data")
if project.many_files:
    sources_screen(actor, project)
    st.stop()
files = current_files(actor, project.id)

for cell, (name, version) in zip(st.columns(len(files)), files.items(), strict=True):
    with cell:
        file_card(actor, project, name, version)

versions = [version for version in files.values() if version]
fields: tuple[FieldPair, ...] = ()
with st.container(), problems():
    if project.has_files:
        fields = project_fields(actor, project.id)

if project.has_files:
    titles = ["Fields", *(file_title(project, version.source_name) for version in versions)]
    first, *tabs = st.tabs(titles, key="data-tabs", on_change="rerun")
    if first.open:
        with first:
            fields_editor(actor, project, fields, versions[0], versions[-1])
    for tab, version in zip(tabs, versions, strict=True):
        if tab.open:
            with tab:
                file_contents(actor, version)
elif versions:
    file_contents(actor, versions[0])

if fields:
    with st.bottom, st.container(horizontal=True, vertical_alignment="center"), problems():
        pressed = st.button("Find duplicates" if project.one_file else "Link the files", type="primary")
        link_to("link", "Or choose how, on the Link screen")
        another_file(actor, project)
        if pressed:
            start_link(actor, project.id)
            go("link")
