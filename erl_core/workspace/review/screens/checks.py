"""The manager's rules for the queue."""

import streamlit as st

from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.review.services.queueing import change_policy, review_policy


def show_checks(actor: Actor, project_id: str) -> None:
    policy = review_policy(actor, project_id)
    with st.form("checks", border=False, width=640):
        second = st.number_input("Cases that get a second review (%)", 0, 100, round(100 * policy.second_share))
        st.caption("A second clerk answers without seeing the first answer. If they differ, the case comes to you.")
        known = st.number_input("Known cases mixed into the queue (%)", 0, 50, round(100 * policy.known_share))
        st.caption("They come from imported labels and settled disputes, and measure each clerk's accuracy.")
        minutes = st.number_input(
            "Minutes before an unanswered case returns to the queue", 1, 1440, policy.lease_minutes
        )
        scores = st.toggle("Show the model's scores to clerks", policy.show_scores)
        st.caption("Clerks who see scores tend to follow them. Audit cases never show any.")
        if st.form_submit_button("Save", type="primary"):
            shares = {"second_share": second / 100, "known_share": known / 100}
            change_policy(actor, project_id, **shares, lease_minutes=minutes, show_scores=scores)
            st.success("Saved.")
