"""One file's tab: its first records, what each column holds, and the controls that change either."""

import pandas as pd
import streamlit as st

from erl_core.server.widgets.problems import problems
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.fields import KINDS
from erl_core.workspace.projects.screens.prepare import prepare_panel
from erl_core.workspace.projects.screens.reading import read_again, reading_form
from erl_core.workspace.projects.services.files import first_records


def file_contents(actor: Actor, version: Version) -> None:
    layout, name = version.layout, version.source_name
    with st.expander("Id, and how the file is read", key=f"reading-{name}"), problems():
        is_text = bool(layout.read.encoding)
        outcome = st.container()  # Below the form, a refusal would be out of sight.
        if source := reading_form(f"read-{version.id}", version.source, layout.columns, layout.sheets, text=is_text):
            with outcome:
                read_again(actor, version, read=source.read, id=source.id)
    with st.expander("Prepare: split, join, replace, extract, mark as missing, filter", key=f"prepare-{name}"):
        prepare_panel(actor, version)

    st.subheader("First records", anchor=False)
    records = first_records(actor, version.project_id, version.id)
    st.dataframe(records, hide_index=True, height=min(250, 38 + 35 * len(records)))

    st.subheader("Columns", anchor=False)
    rows = [
        (c.name, "Id" if c.name in layout.id_columns else KINDS[c.kind], 100 * c.filled, c.distinct, c.common_text)
        for c in layout.profiles
    ]
    filled = st.column_config.ProgressColumn(
        help="Placeholders such as “unknown” count as blank.", format="%.0f%%", min_value=0, max_value=100, color="blue"
    )
    st.dataframe(
        pd.DataFrame(rows, columns=["Column", "Looks like", "Filled", "Distinct values", "Common values"]),
        hide_index=True,
        height=38 + 35 * min(len(rows), 20),
        column_config={"Filled": filled, "Distinct values": st.column_config.NumberColumn(format="localized")},
    )
