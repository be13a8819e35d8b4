"""Choosing one record of a file by searching for it."""

import streamlit as st

from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.versions import Side
from erl_core.workspace.results.services.results import find_records


def pick_record(
    actor: Actor, project_id: str, side: Side, label: str, *, key: str, but: str | None = None
) -> str | None:
    """The id of the chosen record, which is never `but`."""
    text = st.text_input(label, placeholder="An id, or any words of a record", max_chars=200, key=key, width=300)
    if not text.strip():
        return None
    found = find_records(actor, project_id, side, text).drop(index=[but], errors="ignore")
    # Options are told apart by their text, so each must hold its id.
    lines = {
        record_id: f"{record_id}: " + " · ".join(value for value in values if value not in ("", record_id))[:200]
        for record_id, *values in found.itertuples()
    }
    return st.selectbox(
        "Found", lines, format_func=lines.__getitem__, key=f"{key}-{text}", placeholder="No record holds these words"
    )
