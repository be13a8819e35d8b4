"""Mounts the card. Once mounted it talks to `routes` by itself, so an answer never waits for a script to rerun."""

from functools import cache
from importlib.resources import files

import streamlit as st

from erl_core.domain.review import Desk


def review_card(project_id: str, desk: Desk = "review") -> None:
    """The card fills the rest of the window."""
    script = "\n".join(_asset(name) for name in ("records.js", "choice.js", "view.js", "keys.js", "line.js", "desk.js"))
    card = st.components.v2.component("review_card", html=_asset("card.html"), css=_asset("card.css"), js=script)
    key = f"card-{desk}-{project_id}-{st.session_state.get('card-edition', 0)}"
    card(key=key, data={"address": f"/desk/{project_id}/{desk}", "desk": desk})


def redraw_card() -> None:
    """Have the next rerun mount the card anew."""
    st.session_state["card-edition"] = st.session_state.get("card-edition", 0) + 1


@cache
def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
