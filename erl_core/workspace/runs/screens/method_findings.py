"""A finished comparison: its charts and tables, and the buttons that adopt a method."""

import pandas as pd
import streamlit as st

from erl_core.charts.experiments import RATES, RELATIVE_MCSE, VIEWS, View
from erl_core.charts.standings import standings, winner
from erl_core.domain.wording import count
from erl_core.server.downloads import download_link
from erl_core.server.widgets.text import moment, plain
from erl_core.workflows.experiments.tables import failures
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.quality.screens.marks import chart
from erl_core.workspace.runs.screens.method_planning import SOURCES
from erl_core.workspace.runs.screens.method_ranking import show_details, show_ranking
from erl_core.workspace.runs.services.experiments import staleness
from erl_core.workspace.runs.store.experiments import Experiment


def findings(actor: Actor, project: Project, finished: list[Experiment], busy: bool) -> None:
    names = {one.id: f"Comparison {one.number}, {moment(one.created_at)}" for one in finished}
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = st.selectbox(
            "Comparison", names, format_func=names.__getitem__, label_visibility="collapsed", width=290
        )
        experiment = next(one for one in finished if one.id == chosen)
        splits = count(len(experiment.plan.seeds), "split")
        st.caption(f"{SOURCES[experiment.source]}: {count(experiment.records, 'record')}, {splits} into halves.")
    stale = staleness(actor, project.id, experiment)
    if stale.void:
        st.info(f"{SOURCES[experiment.source]} that it was measured on is gone, and so are its figures. Compare again.")
        return
    if stale.changed:
        st.warning(f"The project's {' and '.join(stale.changed)} have changed since. Compare again for today's rates.")
    tables = experiment.tables()
    views = {view: parts for view in VIEWS if (parts := view.parts(tables))}
    for view, tab in zip(views, st.tabs([view.title for view in views], on_change="rerun", key="view"), strict=True):
        if not tab.open:
            continue
        with tab:
            rows = _part(view, views[view])
            shown = standings(rows, experiment.records // 2, project.task) if view.table == "methods" else rows
            if view is RATES:
                st.subheader(winner(shown), anchor=False)
                st.caption(_basis(experiment, shown))
                show_ranking(actor, project, shown, busy)
                chart(RATES.draw(shown))
                for failure in failures(tables["trials"]):
                    st.warning(plain(failure))
            else:
                st.markdown(f"**{plain(view.read(shown))}**")
                if "flr" in shown:
                    st.caption(_basis(experiment, shown))
                chart(view.draw(shown))
            if (details := st.expander("Details", key=f"details-{view.title}", on_change="rerun")).open:
                with details:
                    _details(view, rows)
            with st.container(horizontal=True):
                download_link("Download CSV", project.id, "experiment", experiment=experiment.id, table=view.table)
                if view is RATES:
                    download_link("Every split", project.id, "experiment", experiment=experiment.id, table="trials")


def _part(view: View, parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    names = list(parts)
    name = names[-1 if view is RATES else 0]
    if len(names) > 1:
        name = st.pills(view.title, names, default=name, required=True, label_visibility="collapsed")
    elif name and view is not RATES:
        st.caption(name)
    return parts[name]


def _basis(experiment: Experiment, shown: pd.DataFrame) -> str:
    """Which records these rates are of, and what the methods had learned from."""
    if not (experiment.plan.as_run and "labels" in shown):
        return (
            "Methods that learn were trained on some of the labelled records, and tested on the others. "
            "“Use this” learns from the project's own labels, so its rates can differ."
        )
    had = f"the {count(labels, 'label')} that it had" if (labels := int(shown["labels"].iloc[0])) else "no labels"
    return (
        f"These are the rates that “Use this” gives in this project, with {had}, before answers overrule any link. "
        "The records that a method learns from are not counted."
    )


def _details(view: View, rows: pd.DataFrame) -> None:
    if view is RATES:
        show_details(rows)
        st.caption("The best of many methods looks a little better here than it is: an audit gives its true rates.")
        return
    st.caption(view.details)
    if view.table == "subsamples":
        chart(RELATIVE_MCSE(rows))
