"""Learning in the background, the learning curve, and the settings that the labels speak for."""

import streamlit as st

from erl_core.charts.training import held_out_errors
from erl_core.linkage.routing.advice import curve_advice
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.review.services.queueing import change_policy, review_policy
from erl_core.workspace.runs.services.learning import background_status, offer_in_force, start_with_offer
from erl_core.workspace.runs.services.training import Learning


def offer(actor: Actor, project: Project, busy: bool) -> None:
    if (offered := offer_in_force(actor, project.id)).changes:
        with st.container(border=True):
            lines = "".join(f"\n- {plain(reason)}" for reason in offered.reasons)
            st.markdown(f"**The labels speak for other settings.**\n{lines}")
            if st.button("Link again with these", disabled=busy):
                start_with_offer(actor, project.id, offered)
                st.rerun()


def learning(actor: Actor, project: Project, state: Learning) -> None:
    options, curve = st.columns([2, 3], gap="large")
    with options:
        now = review_policy(actor, project.id).learn
        if st.toggle("Learn while clerks work", now, key=f"learn-{project.id}-{now}") != now:
            change_policy(actor, project.id, learn=not now)
            st.rerun()
        st.caption(plain(background_status(actor, project.id)))
    with curve:
        if not state.curve:
            st.caption("A learning curve appears here once the model has learnt from 20 labelled records.")
            return
        st.markdown(curve_advice(state.curve))
        st.plotly_chart(held_out_errors(state.curve), config={"displayModeBar": False}, alt="Learning curve")
        st.caption(
            "Each third of the labels is held out in turn. They are mostly hard cases, so this is no error rate."
        )
