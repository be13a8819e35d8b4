"""What each column counted for in the run."""

import pandas as pd
import streamlit as st

from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.projects.screens.reasons import left_out_columns
from erl_core.workspace.projects.services.fields import project_advice
from erl_core.workspace.results.services.results import Overview


def draw(actor: Actor, project: Project, result: Overview) -> None:
    if not (counted := result.run.figures.get("columns")):
        st.write("This run did not weigh its columns. Link again with the default method to see this.")
        return
    table = pd.DataFrame(counted).sort_values("share", ascending=False)
    st.markdown(f"**{plain(table['field'].iloc[0])} does most to set the links apart from the other candidates.**")
    shown = {
        "field": st.column_config.TextColumn("Column"),
        "share": st.column_config.ProgressColumn("Counts for", format="percent", min_value=0, max_value=1),
        "agrees": st.column_config.NumberColumn("Agrees in links, where filled", format="percent"),
    }
    st.dataframe(table.round(2), column_config=shown, hide_index=True, row_height=28)
    if result.run.is_on_files_of(project):
        left_out_columns(result.run.settings.fields, project_advice(actor, project.id), result.a, result.b)
