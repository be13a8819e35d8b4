"""The review's progress, its disputes and checks, and the accounts."""

import streamlit as st

from erl_core.server.shell import open_page
from erl_core.workspace.accounts.screens.accounts import show_accounts
from erl_core.workspace.review.screens.card import review_card
from erl_core.workspace.review.screens.checks import show_checks
from erl_core.workspace.review.screens.history import show_history
from erl_core.workspace.review.screens.progress import show_progress

actor, project = open_page("team", needs=None)

if not (project and project.run_id):
    st.caption("Progress and disputes will appear here once a project has been linked.")
    show_accounts(actor, project)
    st.stop()

progress, disputes, history, checks, accounts = st.tabs(
    ["Progress", "Disputes", "History", "Checks", "Accounts"], key="team-tab", on_change="rerun"
)
if progress.open:
    with progress:
        show_progress(actor, project.id)
if disputes.open:
    with disputes:
        review_card(project.id, "disputes")
if history.open:
    with history:
        show_history(actor, project.id)
if checks.open:
    with checks:
        show_checks(actor, project.id)
if accounts.open:
    with accounts:
        show_accounts(actor, project)
