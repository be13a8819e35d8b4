"""Each project's state, and the one next step."""

import streamlit as st

from erl_core.domain.tasks import DEDUPE, LINK, UNIFY
from erl_core.server.project_card import project_card
from erl_core.server.shell import go, open_page
from erl_core.server.widgets.problems import problems
from erl_core.workspace.core.services.access import Role
from erl_core.workspace.projects.services.projects import NAME_LENGTH, create_project, list_projects
from erl_core.workspace.runs.screens.quick_start import quick_start
from erl_core.workspace.runs.services.example import create_example

PAGE = 10
STANDARDISE = "Standardise a column"
TASKS = {"Link two files": LINK, "Find duplicates in one file": DEDUPE, "Unify many files": UNIFY, STANDARDISE: DEDUPE}

actor, _ = open_page("projects", needs=None)
projects = list_projects(actor)

if not projects:
    st.write(
        "erlink finds the records that two files have in common, or the duplicates in one. Start with your own files, "
        "or with an example of made-up people."
        if actor.may(Role.ANALYST)
        else "You are not a member of any project yet. Ask a manager to add you to one."
    )

if actor.may(Role.ANALYST):
    quick_start(actor)
    with st.form("new-project", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
            name = st.text_input("Name of a new project", max_chars=NAME_LENGTH, placeholder="Or start an empty one")
            task = st.radio("Task", TASKS, horizontal=True, width="content")
            create = st.form_submit_button("Create project")
            example = st.form_submit_button("Try the example")
        with problems():
            if create:
                name = name.strip() or "Untitled project"
                go("standardise" if task == STANDARDISE else "data", create_project(actor, name, TASKS[task]).id)
            if example:
                go("link", create_example(actor).id)

shown = st.session_state.get("projects-shown", PAGE)
for project in projects[:shown]:
    with st.container(border=True), problems():
        project_card(actor, project)
if len(projects) > shown:
    st.button("Show older projects", on_click=st.session_state.update, args=({"projects-shown": shown + PAGE},))
