"""The groups of a column's values, largest first, and the changes that can be made to one."""

import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.shell import current_actor
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.standardising.services.standards import (
    Standards,
    accept_new_values,
    set_standard,
    split_off,
    undo_standard,
)

_ROWS = st.column_config.NumberColumn("Rows", format="localized", width=60)
# A table's toolbar would cover the controls above it.
_STYLE = '<style>.st-key-standards [data-testid="stElementToolbar"] { display: none }</style>'


def draw(project_id: str, column: str, standards: Standards) -> None:
    st.html(_STYLE)
    left, right = st.container(key="standards").columns(2)
    with left:
        standard = _choose_group(project_id, column, standards)
    with right:
        if standard is not None:
            _group(project_id, column, standards, standard)
        with st.container(horizontal=True, vertical_alignment="center"):
            if standards.last_changed and st.button("Undo", icon=":material/undo:"):
                undo_standard(current_actor(), project_id, column)
                _show(st.session_state.get("standard-before"), "Undone.")
            st.caption(plain(st.session_state.get("standard-news", "")))


def _choose_group(project_id: str, column: str, standards: Standards) -> str | None:
    new = int(standards.table["new"].sum())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input("Search the values", max_chars=200, placeholder="Any words")
        only_new = bool(new) and st.toggle(f"Only the {count(new, 'new value')}", True)
    groups = standards.groups(text, only_new)
    if groups.empty:
        st.info("No value holds these words.")
        return None
    listed = groups["standard"].tolist()
    wanted = st.session_state.get("standard-shown")
    place = listed.index(wanted) if wanted in listed else 0
    cells = st.dataframe(
        groups if new else groups.drop(columns="new"),
        column_config={
            "standard": "Standard",
            "rows": _ROWS,
            "values": st.column_config.NumberColumn("Values", width=60),
            "new": st.column_config.NumberColumn("New", width=50),
        },
        height=37 + 30 * min(10, len(groups)),
        key=f"groups-{hash(tuple(listed))}-{st.session_state.get('standard-turn')}",
        selection_mode="single-cell",
        selection_default={"selection": {"cells": [(place, "standard")]}},
        hide_index=True,
        row_height=30,
        on_select="rerun",
    ).selection.cells
    if only_new and st.button("Accept the new values"):
        accept_new_values(current_actor(), project_id, column)
        st.rerun()
    st.session_state["standard-shown"] = shown = listed[cells[0][0] if cells else place]
    return str(shown)


def _group(project_id: str, column: str, standards: Standards, standard: str) -> None:
    members = standards.members(standard)
    values, key = members["value"].tolist(), f"{standard}-{st.session_state.get('standard-turn')}"
    with st.form(f"rename-{key}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input("Standard spelling", standard)
        renamed = st.form_submit_button("Save")
    ticked = st.dataframe(
        members[["value", "rows", "new"] if members["new"].any() else ["value", "rows"]],
        column_config={"value": "Value", "rows": _ROWS, "new": st.column_config.CheckboxColumn("New", width=50)},
        height=37 + 30 * min(6, len(members)),
        key=f"values-{key}-{hash(tuple(values))}",
        selection_mode="multi-row",
        hide_index=True,
        row_height=30,
        on_select="rerun",
    ).selection.rows
    chosen = [values[row] for row in sorted(ticked)] or values
    what = count(len(ticked), "ticked value") if ticked else "the whole group"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        target = st.selectbox(
            f"Move {what} to",
            [other for other in standards.nearest(chosen[0]) if other != standard],
            None,
            accept_new_options=True,
            placeholder="Another group, or a new name",
            key=f"target-{key}",
        )
        moved = st.button("Move", disabled=not target)
        split = st.button("Split off", disabled=len(chosen) == len(values), help="Tick the values that do not belong.")
    with problems():
        actor = current_actor()
        if renamed and typed.strip() != standard:
            joins = (standards.table["standard"] == typed.strip()).any()
            set_standard(actor, project_id, column, values, typed)
            _show(typed.strip(), f"“{standard}” {'has joined' if joins else 'is now'} “{typed.strip()}”.")
        if moved and target:
            set_standard(actor, project_id, column, chosen, target)
            stays = standard if len(chosen) < len(values) else target.strip()
            _show(stays, f"Moved {count(len(chosen), 'value')} to “{target.strip()}”.")
        if split:
            named = split_off(actor, project_id, column, chosen)
            _show(standard, f"Split off {count(len(chosen), 'value')} as “{named}”.")


def _show(standard: str | None, news: str) -> None:
    """Draw again, with this group open and nothing ticked."""
    state = st.session_state
    state["standard-before"], state["standard-shown"] = state.get("standard-shown"), standard
    state["standard-news"], state["standard-turn"] = news, state.get("standard-turn", 0) + 1
    st.rerun()
