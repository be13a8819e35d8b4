"""An error becomes one message on the screen."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from erl_core.domain.errors import ErlinkError, Forbidden, InputError
from erl_core.domain.failures import message_for
from erl_core.server.widgets.text import plain


def explain(error: Exception) -> str:
    """The message for the user. An error that erlink did not raise on purpose is logged too."""
    if not isinstance(error, ErlinkError):
        logging.getLogger("erlink").error("A request failed", exc_info=error)
    return message_for(error)


def status_of(error: Exception) -> int:
    """For a route's reply."""
    return 403 if isinstance(error, Forbidden) else 400 if isinstance(error, InputError) else 500


@contextmanager
def problems() -> Iterator[None]:
    """Show what goes wrong in the block, and go on with the page."""
    try:
        yield
    except Exception as error:
        st.error(plain(explain(error)))


def on_script_error(error: Exception) -> bool:
    """For callbacks and fragments. A callback's error comes before the page is drawn, hence the way back."""
    st.error(plain(explain(error)))
    st.button("Go back", key=f"go-back-{id(error)}")
    return True
