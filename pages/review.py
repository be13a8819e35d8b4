"""One case at a time."""

import streamlit as st

from erl_core.server.shell import open_page
from erl_core.workspace.core.services.access import Role
from erl_core.workspace.review.screens.card import review_card
from erl_core.workspace.review.screens.settings import card_settings

actor, project = open_page("review", needs="run", title=False)

review_card(project.id)
if actor.may(Role.ANALYST) and st.sidebar.button("What clerks see", icon=":material/tune:"):
    card_settings(project.id)
