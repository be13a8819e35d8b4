"""The list of a project's runs, with the way back to an earlier one."""

import pandas as pd
import streamlit as st

from erl_core.server.downloads import download_link
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import duration, moment
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.runs.services.runs import use_run


def past_runs(actor: Actor, project: Project, runs: list[StoredRun]) -> None:
    st.subheader("Runs", anchor=False)
    counts = project.task.models_links, "Labelled records"
    rows = [
        {
            "Run": f"{run.number} (in force)" if run.id == project.run_id else str(run.number),
            "Made": moment(run.created_at),
            "By": run.created_by,
            "Why": run.reason,
            "Method": run.settings.method,
            counts[0]: run.links,
            counts[1]: run.labels,
            "Threshold": round(run.threshold, 3),
            "Took": duration(run.seconds) if run.seconds else "",
        }
        for run in runs
    ]
    formats = dict.fromkeys(counts, st.column_config.NumberColumn(format="localized"))
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config=formats)
    if others := {run.id: f"Run {run.number}" for run in runs if run.id != project.run_id}:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.selectbox("Another run", others, format_func=others.__getitem__, width=160)
            about = "Its links, files and settings replace the current ones. Answers stay."
            if st.button("Put it in force", help=about):
                with problems():
                    use_run(actor, project.id, chosen)
                    st.rerun()
            download_link("Its settings", project.id, "settings", run=chosen)
