"""The Projects screen: the state of each, and its next step."""

from collections.abc import Callable

import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.shell import current_actor, go
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.deleting import delete_project
from erl_core.workspace.overview import ProjectSummary, overview
from erl_core.workspace.projects.services.projects import NAME_LENGTH, list_projects, rename_project

PAGE = 10


def show_projects(actor: Actor, new_project: Callable[[Actor], None]) -> None:
    if not (projects := list_projects(actor)):
        st.write(
            "erlink finds the records that two files have in common, or the duplicates in one. Start with your own "
            "files, or with an example of made-up people."
            if actor.may(Role.ANALYST)
            else "You are not a member of any project yet. Ask a manager to add you to one."
        )
    if actor.may(Role.ANALYST):
        new_project(actor)
    shown = st.session_state.get("projects-shown", PAGE)
    for project in projects[:shown]:
        with st.container(border=True), problems():
            _card(actor, project)
    if len(projects) > shown:
        st.button("Show older projects", on_click=st.session_state.update, args=({"projects-shown": shown + PAGE},))


def _card(actor: Actor, project: Project) -> None:
    about, actions = st.columns([3, 2], vertical_alignment="center")
    about.subheader(plain(project.name), anchor=False)
    row = actions.container(horizontal=True, horizontal_alignment="right")
    steps = row.container(horizontal=True, width="content")
    # Drawn first, so that a project whose files are damaged can still be deleted.
    if actor.may(Role.ANALYST):
        options = ["Rename", "Delete"] if actor.may(Role.MANAGER) else ["Rename"]
        if chosen := row.menu_button("More", options, key=f"more-{project.id}"):
            (_rename if chosen == "Rename" else _delete)(project)
    state = overview(actor, project.id)
    about.text("\n".join(filter(None, (_files(state), _progress(state)))))
    if state.step and steps.button(state.step.label, key=f"step-{project.id}", type="primary"):
        go(state.step.screen, project.id)
    elsewhere = state.run and state.step and state.step.screen != "results"
    if elsewhere and steps.button("Results", key=f"results-{project.id}"):
        go("results", project.id)


def _files(state: ProjectSummary) -> str:
    return " and ".join(f"{file.name} ({count(file.size, 'record')})" for file in state.files)


def _progress(state: ProjectSummary) -> str:
    parts = []
    if state.running:
        parts.append(f"{state.running.title} now.")
    if run := state.run:
        parts.append(f"{count(state.linked, 'record')} {run.task.linked}.")
    if state.to_review or state.reviewed:
        parts.append(f"{count(state.to_review, 'case')} to review, {state.reviewed:,} reviewed.")
    if parts:
        return " ".join(parts)
    return "Not linked yet." if state.files else "No files yet." if state.step else "Nothing to review yet."


@st.dialog("Rename the project")
def _rename(project: Project) -> None:
    with st.form("rename", border=False):
        name = st.text_input("New name", project.name, max_chars=NAME_LENGTH)
        if st.form_submit_button("Save the name", type="primary"):
            rename_project(current_actor(), project.id, name)
            st.rerun()


@st.dialog("Delete the project?")
def _delete(project: Project) -> None:
    st.markdown(
        f"**{plain(project.name)}** will be removed with its records, runs, models, audits, signed-off results and "
        "every clerk's answers. Only a backup can bring it back."
    )
    with st.container(horizontal=True):
        if st.button("Keep it", type="primary"):
            st.rerun()
        if st.button("Delete for good", icon=":material/delete:"):
            with st.spinner("Deleting"):
                delete_project(current_actor(), project.id)
            st.query_params.clear()
            st.session_state.clear()
            st.rerun()
