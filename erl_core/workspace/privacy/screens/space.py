"""What takes a project's space, and removing what nothing needs."""

import pandas as pd
import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.shell import current_actor
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import moment
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.privacy.services import keeping

_DONE = "removal-done"


def show_space(actor: Actor, project_id: str) -> None:
    used = keeping.space_used(actor, project_id)
    if done := st.session_state.pop(_DONE, None):
        st.success(done)
    st.markdown(" · ".join(f"{title} **{_size(size)}**" for title, size in used.parts.items() if size))
    rows = [(one.title, moment(one.created_at), _size(one.size), one.needed_by) for one in used.items]
    st.dataframe(pd.DataFrame(rows, columns=["Run or version", "Made", "Size", "Kept for"]), hide_index=True)
    if free := {one.id: one.title for one in used.items if not one.needed_by}:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.multiselect("Remove", free, format_func=free.__getitem__, placeholder="All that nothing needs")
            if st.button(f"Remove {count(len(chosen or free), 'item')}"):
                _confirm(project_id, chosen or list(free))
    else:
        st.caption("All of these are needed.")
    with st.form("retention", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        label = "Remove what nothing needs once it is this many days old (0 is never)"
        days = st.number_input(label, 0, keeping.MOST_DAYS, used.days or 0)
        if st.form_submit_button("Save and apply"):
            keeping.set_retention(actor, project_id, days or None)
            st.session_state[_DONE] = f"The age is now {count(days, 'day')}." if days else "Nothing is removed by age."
            st.rerun()


@st.dialog("Remove for good?")
def _confirm(project_id: str, ids: list[str]) -> None:
    st.write("You cannot go back to a run that is removed, or see what has changed since it.")
    if st.button("Remove for good", type="primary"):
        with problems():
            removed = keeping.remove_items(current_actor(), project_id, ids)
            stay = " A version stays for as long as a run on it does." if removed < len(ids) else ""
            st.session_state[_DONE] = f"Removed {count(removed, 'item')}.{stay}"
            st.rerun()


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else f"{size / 1e3:.0f} kB"
