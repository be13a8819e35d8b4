"""The signed-in user's corner of the menu, and the way to the sign-in page."""

from typing import NoReturn

import streamlit as st

from erl_core.domain.errors import InputError
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.accounts.services.accounts import change_own_password, sign_out
from erl_core.workspace.core.services.access import Actor

_TO_SIGN_IN = (
    "<script>location.replace('/sign-in?next=' + encodeURIComponent(location.pathname + location.search))</script>"
)


def ask_to_sign_in() -> NoReturn:
    st.session_state.clear()
    st.text("Sign in first.")
    st.html(_TO_SIGN_IN, unsafe_allow_javascript=True)
    st.stop()


def account_menu(actor: Actor) -> None:
    if not actor.session:
        return
    st.caption(f"{plain(actor.name)}, {actor.role}")
    with st.container(horizontal=True, gap="small"):
        if st.button("Sign out", type="tertiary"):
            sign_out(actor)
            st.rerun()
        if st.button("Password", type="tertiary"):
            _password_dialog(actor)


@st.dialog("Change your password")
def _password_dialog(actor: Actor) -> None:
    with st.form("own-password", border=False, clear_on_submit=True):
        current = st.text_input("Current password", type="password", autocomplete="current-password")
        new = st.text_input("New password", type="password")
        again = st.text_input("New password again", type="password")
        if st.form_submit_button("Change password", type="primary"):
            with problems():
                if new != again:
                    raise InputError("The two new passwords differ. Type them again.")
                change_own_password(actor, current, new)
                st.success("Your password is changed, and your other sessions have ended.")
