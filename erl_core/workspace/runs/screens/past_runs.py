"""The list of a project's runs, with the way back to an earlier one."""

from collections.abc import Iterable

import pandas as pd
import streamlit as st

from erl_core.server.downloads import download_link
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import duration, moment
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.runs.services.history import Step
from erl_core.workspace.runs.services.runs import use_run

VERDICTS = {"adopted": "Adopted", "kept": "Not clearly better", "too few": "Too few labels to tell"}


def past_runs(actor: Actor, project: Project, steps: list[Step]) -> None:
    st.subheader("Runs", anchor=False)
    table_of_runs(project, steps)
    if others := {one.run.id: f"Run {one.run.number}" for one in steps if one.run.id != project.run_id}:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.selectbox("Another run", others, format_func=others.__getitem__, width=160)
            about = "Its links, files and settings replace the current ones. Answers stay."
            if st.button("Put it in force", help=about):
                with problems():
                    use_run(actor, project.id, chosen)
                    st.rerun()
            download_link("Its settings", project.id, "settings", run=chosen)


def table_of_runs(project: Project, steps: Iterable[Step]) -> None:
    """A column that no run fills is left out."""
    rows = pd.DataFrame(_row(project, step) for step in steps)
    formats = dict.fromkeys(rows.select_dtypes("int"), st.column_config.NumberColumn(format="localized"))
    st.dataframe(rows.loc[:, (rows != "").any()], hide_index=True, column_config=formats)


def _row(project: Project, step: Step) -> dict[str, object]:
    run = step.run
    return {
        "Run": f"{run.number} (in force)" if run.id == project.run_id else str(run.number),
        "Made": moment(run.created_at),
        "By": run.created_by,
        "Why": run.reason,
        "Method": run.settings.method,
        "Base model": ", ".join(one["base_model"] for one in step.trainings),
        project.task.models_links: run.links,
        "Labelled records": run.labels,
        "Threshold": round(run.threshold, 3),
        "Gate": ", ".join(VERDICTS[one["verdict"]["outcome"]] for one in step.trainings),
        "Took": duration(run.seconds) if run.seconds else "",
    }
