"""Mounts the card. Once mounted it talks to `routes` by itself, so an answer never waits for a script to rerun."""

from pathlib import Path

import streamlit as st

from erl_core.server.shell import current_actor
from erl_core.server.widgets.components import component
from erl_core.workspace.review.store.rows import Desk

CARD_FOLDER = Path(__file__).parent
_ASSETS = "card.html values.css card.css values.js records.js choice.js view.js keys.js line.js desk.js"


def review_card(project_id: str, desk: Desk = "review") -> None:
    """The card fills the rest of the window."""
    card = component("review_card", *(CARD_FOLDER / name for name in _ASSETS.split()))
    key = f"card-{desk}-{project_id}-{st.session_state.get('card-edition', 0)}"
    card(key=key, data={"address": f"/desk/{project_id}/{desk}", "desk": desk, "user": current_actor().name})


def redraw_card() -> None:
    """Have the next rerun mount the card anew."""
    st.session_state["card-edition"] = st.session_state.get("card-edition", 0) + 1
