"""The analyst's choice of what is on the card."""

import streamlit as st

from erl_core.server.shell import current_actor
from erl_core.server.widgets.problems import problems
from erl_core.workspace.review.screens.card import redraw_card
from erl_core.workspace.review.services.queueing import card_choices, change_policy, review_policy
from erl_core.workspace.review.store.rows import MOST_CANDIDATES


@st.dialog("What clerks see", width="medium")
def card_settings(project_id: str) -> None:
    actor = current_actor()
    policy = review_policy(actor, project_id)
    with st.form("card-settings", border=False):
        instructions = st.text_area(
            "Instructions for clerks",
            policy.instructions,
            max_chars=10_000,
            height=140,
            placeholder="Such as: twins are different people; another colour is another product.",
        )
        columns = {}
        choices = card_choices(actor, project_id)
        for side, (available, allowed) in choices.items():
            label = "Columns that clerks may see and search" + (f" in file {side.upper()}" if len(choices) > 1 else "")
            chosen = st.multiselect(label, available, allowed)
            if chosen != allowed:
                columns[f"{side}_columns"] = tuple(chosen)
        candidates = st.slider("Candidates on a card", 1, MOST_CANDIDATES, policy.candidates)
        if st.form_submit_button("Save", type="primary"):
            with problems():
                change_policy(actor, project_id, instructions=instructions, candidates=candidates, **columns)
                redraw_card()
                st.rerun()
