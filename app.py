"""The erlink server. Start it with `erlink serve`, or in a checkout with `streamlit run app.py`."""

import streamlit as st

from erl_core.server.routes import MIDDLEWARE, ROUTES, lifespan
from erl_core.server.shell import show_screen
from erl_core.server.widgets.problems import on_script_error


def main() -> None:
    # Given a function, Streamlit never runs a script in pages/ by itself, so no address skips the shell.
    show_screen()


app = st.App(main, routes=ROUTES, middleware=MIDDLEWARE, lifespan=lifespan, on_script_error=on_script_error)
