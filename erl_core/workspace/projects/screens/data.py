"""The Data screen: the files, how they were read, and the fields to compare."""

from functools import partial

import streamlit as st

from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.tasks import UNIFY
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.tabs import show_tabs
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.projects.screens.contents import file_contents
from erl_core.workspace.projects.screens.fields import fields_editor
from erl_core.workspace.projects.screens.sources import StartLink, another_file, offer_link, sources_screen
from erl_core.workspace.projects.screens.upload import file_card
from erl_core.workspace.projects.services.fields import project_fields
from erl_core.workspace.projects.services.files import current_files


def show_data(actor: Actor, project: Project, start_link: StartLink) -> None:
    if project.task is UNIFY:
        sources_screen(actor, project, start_link)
        return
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
        tabs = {project.task.title(one.source_name): partial(file_contents, actor, one) for one in versions}
        editor = partial(fields_editor, actor, project, fields, versions[0], versions[-1])
        show_tabs({"Fields": editor, **tabs}, "data-tabs")
    elif versions:
        file_contents(actor, versions[0])
    if fields:
        with st.bottom, st.container(horizontal=True, vertical_alignment="center"), problems():
            offer_link(actor, project, start_link)
            another_file(actor, project)
