"""The tick for households, the columns of their address, and their merged download."""

import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.downloads import download_link
from erl_core.server.shell import current_actor
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.results.screens.exports import chosen_format
from erl_core.workspace.results.services.households import chosen_address, households, set_households
from erl_core.workspace.results.services.results import Overview


def draw(actor: Actor, project: Project, result: Overview) -> None:
    chosen = chosen_address(actor, project.id)
    st.session_state["households"] = chosen is not None
    label = "Also group the records by home, for one letter to each. This changes no cluster."
    if not st.checkbox(label, key="households", on_change=_tick, args=(project.id,)):
        return
    row, found = st.container(horizontal=True, vertical_alignment="bottom"), None
    with problems(), st.spinner("Finding households"):
        found = households(actor, project.id)
    columns = result.a.layout.columns
    st.session_state["address"] = [name for name in (found.columns if found else chosen or ()) if name in columns]
    row.multiselect("Columns of the address", columns, key="address", on_change=_choose, args=(project.id,))
    if found:
        with row:
            download_link("Merged households", project.id, "households", type="primary", fmt=chosen_format())
        summary = (
            f"{count(found.ids.nunique(), 'household')}. The clusters' download has each record's household_id. "
            "A household that all have moved from has 0 people, and needs no letter."
        )
        st.caption(plain(" ".join([summary, *found.notes])))


def _tick(project_id: str) -> None:
    set_households(current_actor(), project_id, () if st.session_state["households"] else None)


def _choose(project_id: str) -> None:
    set_households(current_actor(), project_id, st.session_state["address"])
