"""Tabs of which only the open one is worked out."""

from collections.abc import Callable, Mapping

import streamlit as st

from erl_core.server.widgets.problems import problems


def show_tabs(parts: Mapping[str, Callable[[], object] | None], key: str, default: str | None = None) -> None:
    """A tab whose part is None is left out. A new key opens the default, or else the first."""
    shown = {title: draw for title, draw in parts.items() if draw}
    for tab, draw in zip(
        st.tabs(list(shown), default=default, key=key, on_change="rerun"), shown.values(), strict=True
    ):
        if tab.open:
            with tab, problems():
                draw()
