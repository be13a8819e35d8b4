"""One case at a time."""

import streamlit as st

from erl_core.services.access import Role
from erl_core.ui.review.card import review_card
from erl_core.ui.review.settings import card_settings
from erl_core.ui.shell import open_page

actor, project = open_page("review", needs="run", title=False)

review_card(project.id)
if actor.may(Role.ANALYST) and st.sidebar.button("What clerks see", icon=":material/tune:"):
    card_settings(project.id)
