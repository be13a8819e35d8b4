"""Upload the files, check how they were read, and confirm the fields to compare."""

import streamlit as st

from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.tasks import UNIFY
from erl_core.server.shell import go, link_to, open_page
from erl_core.server.widgets.problems import problems
from erl_core.workspace.projects.screens.contents import file_contents
from erl_core.workspace.projects.screens.fields import fields_editor
from erl_core.workspace.projects.screens.sources import another_file, sources_screen
from erl_core.workspace.projects.screens.upload import file_card, file_title
from erl_core.workspace.projects.services.fields import project_fields
from erl_core.workspace.projects.services.files import current_files
from erl_core.workspace.runs.services.linking import start_link

actor, project = open_page("data")
if project.task is UNIFY:
    sources_screen(actor, project, start_link)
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
        pressed = st.button(project.task.start, type="primary")
        link_to("link", "Or choose how, on the Link screen")
        another_file(actor, project)
        if pressed:
            start_link(actor, project.id)
            go("link")
