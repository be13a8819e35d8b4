"""The Train screen: labels so far, refitting and fine-tuning on them, the runs, and routing."""

from typing import Literal

import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.shell import go, link_to
from erl_core.server.widgets.jobs import job_panel
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.tabs import show_tabs
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.review.screens.imports import label_files
from erl_core.workspace.runs.screens.draft import draft_panel
from erl_core.workspace.runs.screens.fine_tuning import fine_tuning, live_loss
from erl_core.workspace.runs.screens.history import runs
from erl_core.workspace.runs.screens.learning import learning, offer
from erl_core.workspace.runs.screens.routing import routing
from erl_core.workspace.runs.services.training import learning_state, start_refit


def show_train(actor: Actor, project: Project) -> None:
    state = learning_state(actor, project.id)

    labelled = "**No labels yet.** The model learns from clerks' answers and from imported labels."
    if state.labelled:
        kinds = f"{state.matched:,} with a partner, {state.new:,} new to the model"
        labelled = f"**{count(state.labelled, 'labelled record')}**: {kinds}."
    st.markdown(f"{labelled}  \n{state.advice.message}")
    actions = st.container(horizontal=True, vertical_alignment="center")
    busy = job_panel(actor, project.id, kinds=("train", "link"), live=live_loss)
    about = "Learns from all the labels so far, and makes a new run and a new queue. It needs no download."
    kind: Literal["primary", "secondary"] = "primary" if state.new else "secondary"
    with problems():
        if actions.button("Refit the scorer", type=kind, help=about, disabled=busy or not state.labelled):
            start_refit(actor, project.id)
            st.session_state["show-runs"] = True
            st.rerun()
    kind = "primary" if not state.new and state.advice.review else "secondary"
    if actions.button("Review the hard cases", type=kind):
        go("review")
    with actions:
        link_to("methods", "Compare methods")
    draft_panel(actor, project)
    with problems():
        offer(actor, project, busy)

    # A new key opens the first tab. Setting the old key's value could be undone by a rerun already on its way.
    if st.session_state.pop("show-runs", False):
        st.session_state["trainings"] = st.session_state.get("trainings", 0) + 1
    tabs = {
        "Runs": lambda: runs(actor, project, busy),
        "Fine-tune": lambda: fine_tuning(actor, project, state, busy),
        "Routing": lambda: routing(actor, project, busy),
        "Import labels": lambda: label_files(actor, project),
        "Learning": lambda: learning(actor, project, state),
    }
    show_tabs(tabs, f"train-tabs-{st.session_state.get('trainings', 0)}")
