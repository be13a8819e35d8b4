"""The quick check: the offer, the card, and the verdict."""

import streamlit as st

from erl_core.domain.lessons import Finding
from erl_core.server.shell import current_actor
from erl_core.server.widgets.jobs import job_panel
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import count, plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.services.jobs import job_status
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.review.screens.card import redraw_card, review_card
from erl_core.workspace.runs.services.quick_checks import (
    apply_check,
    check_state,
    end_check,
    start_check,
    start_verdict,
)

ABOUT = "Answer about 20 cases, and erlink learns whether it links too much or too little."


def ask(actor: Actor, project: Project) -> None:
    """While the user answers the cases, the card takes the whole screen."""
    if st.session_state.get("checking") != project.id or not (state := check_state(actor, project.id)).left:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Quick check** of {count(state.size, 'case')}. Each answer is saved as you give it.")
        if st.button("Finish later"):
            del st.session_state["checking"]
            st.rerun()
    review_card(project.id, "check")
    _watch(project.id)
    st.stop()


def draw(actor: Actor, project: Project) -> None:
    state = check_state(actor, project.id)
    if not (state.open or state.suggested):
        _applied(actor, project.id)
        return
    weighing = state.open and not (state.left or state.finding)
    with st.container(border=not weighing), problems():
        if state.finding:
            _verdict(actor, project.id, state.finding)
        elif weighing:
            _weigh(actor, project.id)
        else:
            with st.container(horizontal=True, vertical_alignment="center"):
                about = f"The quick check has {count(state.left, 'case')} left." if state.open else ABOUT
                st.markdown(f"**Are these links right?** {about}")
                if st.button("Go on with the check" if state.open else "Start a quick check"):
                    begin(actor, project.id)
                    st.rerun()
                if state.open:
                    _end_button(actor, project.id, "Give up the check")


def begin(actor: Actor, project_id: str) -> None:
    start_check(actor, project_id)
    st.session_state["checking"] = project_id
    redraw_card()


@st.fragment(run_every=1)
def _watch(project_id: str) -> None:
    if not check_state(current_actor(), project_id).left:
        st.rerun()


def _weigh(actor: Actor, project_id: str) -> None:
    status = job_status(actor, project_id)
    if job_panel(actor, project_id, kinds=()):
        return
    if status and status.job.kind == "check" and status.job.state in ("failed", "cancelled"):
        st.markdown(f"The quick check has no verdict yet. {plain(status.job.message)}")
        with st.container(horizontal=True):
            _end_button(actor, project_id, "Give up the check")
            if not st.button("Try again"):
                return
    if not check_state(actor, project_id).finding:  # The job may have ended since the screen began.
        start_verdict(actor, project_id)
    st.rerun()


def _verdict(actor: Actor, project_id: str, finding: Finding) -> None:
    lines = "".join(f"\n- {plain(reason)}" for reason in finding.offer.reasons)
    st.markdown(f"**The quick check says: {finding.verdict}.** {plain(finding.because)}\n{lines}")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Apply what was learnt", type="primary"):
            st.session_state["applied-check"] = apply_check(actor, project_id).id
            st.rerun()
        _end_button(actor, project_id, "Keep the run as it is")
        st.caption("This is no audit, and gives no error rate. The Quality screen measures one.")


def _applied(actor: Actor, project_id: str) -> None:
    """The refit's progress, and once what came of it."""
    if applied := st.session_state.get("applied-check"):
        status = job_status(actor, project_id)
        if not (status and status.job.id == applied and job_panel(actor, project_id, kinds=("link",))):
            del st.session_state["applied-check"]


def _end_button(actor: Actor, project_id: str, label: str) -> None:
    if st.button(label, help="Your answers stay, as labels."):
        end_check(actor, project_id)
        st.rerun()
