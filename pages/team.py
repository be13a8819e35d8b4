"""The review's progress, its disputes and checks, and the accounts."""

import streamlit as st

from erl_core.server.shell import open_page
from erl_core.server.widgets.tabs import show_tabs
from erl_core.workspace.accounts.screens.accounts import show_accounts
from erl_core.workspace.review.screens.card import review_card
from erl_core.workspace.review.screens.checks import show_checks
from erl_core.workspace.review.screens.history import show_history
from erl_core.workspace.review.screens.progress import show_progress
from erl_core.workspace.runs.services.learning import forget_set_aside

actor, project = open_page("team", needs=None)

if not (project and project.run_id):
    st.caption("Progress and disputes will appear here once a project has been linked.")
    show_accounts(actor, project)
    st.stop()

tabs = {
    "Progress": lambda: show_progress(actor, project.id, forget_set_aside),
    "Disputes": lambda: review_card(project.id, "disputes"),
    "History": lambda: show_history(actor, project.id),
    "Checks": lambda: show_checks(actor, project.id),
    "Accounts": lambda: show_accounts(actor, project),
}
show_tabs(tabs, "team-tab")
