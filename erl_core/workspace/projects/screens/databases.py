"""Taking a table from one of the operator's databases, and writing a result to one."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.projects.services.databases import connection_names, database_tables, write_to_database


def choose_table(actor: Actor, what: str, key: str) -> tuple[str, str] | None:
    """A connection and a table. Nothing is asked of a database until it is chosen."""
    if not (names := connection_names(actor)):
        return None
    if connection := st.selectbox(f"Or take {what} from a database", names, None, key=f"database-{key}"):
        with problems():
            tables = database_tables(actor, connection)
            if table := st.selectbox(f"Table for {what}", tables, None, key=f"table-{key}-{connection}"):
                return connection, table
    return None


def write_panel(actor: Actor, project_id: str, results: Mapping[str, Callable[[], Any]]) -> None:
    """`results` give the tables that can be written, by their titles."""
    if not (names := connection_names(actor)):
        return
    st.subheader("Write to a database", anchor=False)
    first, second, third = st.columns(3)
    what = first.selectbox("Result", results)
    connection = second.selectbox("Database", names, None)
    table = third.text_input("Table", f"erlink_{what.split()[0].lower()}").strip()
    if not connection:
        return
    with problems():
        outcome = st.session_state.pop("written", None)
        exists = table.casefold() in map(str.casefold, database_tables(actor, connection))
        tip = "Only a table that erlink made can be replaced."
        if st.button("Replace the table" if exists else "Write the table", help=tip if exists else None):
            with st.spinner("Writing"):
                write_to_database(actor, project_id, connection, table, results[what]())
            st.session_state["written"] = f"Wrote {plain(f'{connection}#{table}')}."
            st.rerun()
        if outcome:
            st.success(outcome)
