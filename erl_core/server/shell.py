"""What is around every screen: who is signed in, which project is open, and the menu."""

from collections import Counter
from contextlib import suppress
from itertools import groupby
from typing import Literal, NoReturn, overload

import streamlit as st

from erl_core.domain.errors import Forbidden
from erl_core.server import running
from erl_core.server.account import account_menu, ask_to_sign_in
from erl_core.server.screens import SCREENS
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor, Role, actor_for
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.overview import ProjectStatus, project_status
from erl_core.workspace.projects.services.projects import list_projects, open_project
from erl_core.workspace.reading_ahead import read_ahead

Need = Literal["project", "files", "run"]

# Narrower margins, for a laptop's screen, and text with enough contrast in both themes.
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-inline: 2.5rem }
[data-testid="stBottomBlockContainer"] { padding: 0.6rem 2.5rem; border-top: 1px solid #8884 }
[data-testid="stSidebarHeader"] { height: 2rem; margin: 0 }
[data-testid="stSidebarContent"] { padding-inline: 0.75rem }
[data-testid="stSidebarUserContent"] { padding-bottom: 1rem }
[data-testid="stSidebar"] h2 { padding: 0 0 0.5rem }
[data-testid="stCaptionContainer"] { opacity: 0.8 }
.st-key-counts [data-testid="stMetric"] > div { display: flex; align-items: baseline; gap: 0.4rem }
.st-key-counts [data-testid="stMetricValue"] { order: -1; font-size: 1.25rem; font-weight: 600; padding: 0 }
[data-testid="stExpander"] summary { opacity: 1 }
[role="tab"][aria-selected="true"] p, [data-variant="segmented_control"][data-selected] p,
[data-testid="stSliderThumbValue"] p { color: light-dark(#0b63a5, #7db8f0) }
.st-key-menu [data-testid="stCaptionContainer"] { padding: 0.4rem 0 0 0.5rem }
@media print { [data-testid="stSidebar"] { display: none !important } }
</style>"""


def show_screen() -> None:
    """Draw the menu, and run the script of the screen that the address names."""
    pages = [st.Page(screen.script, title=screen.title, default=name == "projects") for name, screen in SCREENS.items()]
    page = st.navigation(pages, position="hidden")
    st.set_page_config(f"{page.title} · erlink", "🔗", layout="wide", initial_sidebar_state=200)
    st.html(_STYLE)
    with problems():
        if not (actor := actor_for(running.workspace(), st.context.cookies)):
            ask_to_sign_in()
        with st.sidebar:
            _choose_project(actor)
            _menu(actor, page.title)
            account_menu(actor)
        page.run()
        if (project_id := st.session_state.get("project")) and actor.may(Role.ANALYST):
            read_ahead(actor, project_id)


def current_actor() -> Actor:
    """Whoever is signed in now. Fragments and callbacks ask again, since a session can end while a page is open."""
    if actor := actor_for(running.workspace(), st.context.cookies):
        return actor
    raise Forbidden("Your session has ended. Reload the page to sign in again.")


@overload
def open_page(name: str, needs: Need = "project", *, title: bool = True) -> tuple[Actor, Project]: ...
@overload
def open_page(name: str, needs: None, *, title: bool = True) -> tuple[Actor, Project | None]: ...
def open_page(name: str, needs: Need | None = "project", *, title: bool = True) -> tuple[Actor, Project | None]:
    """Check the role and draw the title. If the screen lacks what it needs, show the step that gives it, and stop."""
    actor, screen = current_actor(), SCREENS[name]
    if title:
        st.title(screen.title, anchor=False)
    actor.require(screen.role)
    project_id = st.session_state.get("project")
    project = open_project(actor, project_id) if project_id else None
    if needs is None:
        return actor, project
    if project is None:
        _stop(actor, "No project is open.", "projects", "Choose a project")
    if needs != "project" and not project.has_files:
        files = project.task.files.removeprefix("the ")
        _stop(actor, f"This project needs its {files} first.", "data", f"Upload the {files}")
    if needs == "run" and not project.run_id:
        _stop(actor, "This project has no results yet.", "link", project.task.start)
    return actor, project


def go(name: str, project_id: str | None = None) -> NoReturn:
    """Switch to a screen, and perhaps to another project."""
    st.switch_page(SCREENS[name].script, query_params=_address(project_id))


def turn_to(project_id: str | None) -> None:
    """Open another project. What was typed or chosen for one must not turn up in the next."""
    st.session_state.clear()
    st.session_state["project"] = project_id


def link_to(name: str, label: str, project_id: str | None = None) -> None:
    screen = SCREENS[name]
    st.page_link(screen.script, label=label, icon=screen.icon, query_params=_address(project_id))


def _address(project_id: str | None) -> dict[str, str]:
    project_id = project_id or st.session_state.get("project")
    return {"project": project_id} if project_id else {}


def _choose_project(actor: Actor) -> None:
    projects = {project.id: project for project in list_projects(actor)}
    asked = st.query_params.get("project") or st.session_state.get("project") or next(iter(projects), None)
    current = asked if asked in projects else None
    if current != st.session_state.get("project"):
        turn_to(current)
    if current and st.query_params.get("project") != current:
        st.query_params["project"] = current
    st.header("erlink", anchor=False)
    if projects:
        uses = Counter(project.name for project in projects.values())
        names = {key: f"{one.name} ({key[:4]})" if uses[one.name] > 1 else one.name for key, one in projects.items()}
        index = list(projects).index(current) if current else None
        chosen = st.selectbox("Project", names, index, names.__getitem__, key=f"project-{current}")
        if chosen and chosen != current:
            st.query_params["project"] = chosen
            st.rerun()


def _menu(actor: Actor, open_title: str) -> None:
    """The screens by step, with those that are done and the one that comes next."""
    stands, task = ProjectStatus(None), None
    if project_id := st.session_state.get("project"):
        with suppress(Exception):  # The menu must outlive a damaged project, whose screens say what is wrong.
            stands, task = project_status(actor, project_id), open_project(actor, project_id).task
    marks = dict.fromkeys(stands.finished, " :gray[:material/check:]")
    marks |= {stands.step.screen: " :blue-badge[next]"} if stands.step and not stands.running else {}
    listed = [one for one in SCREENS.values() if actor.may(one.role) and (not one.under or one.title == open_title)]
    listed = [one for one in listed if one.task in (None, task)]
    with st.container(gap="xsmall", key="menu"):
        for step, screens in groupby(listed, lambda screen: screen.step):
            if step and actor.may(Role.ANALYST):
                st.caption(plain(step))
            for screen in screens:
                link_to(screen.name, screen.title + marks.get(screen.name, ""))


def _stop(actor: Actor, lack: str, screen: str, step: str) -> NoReturn:
    if actor.may(SCREENS[screen].role):
        st.info(lack)
        link_to(screen, step)
    else:
        st.info(f"{lack} An analyst will see to that.")
    st.stop()
