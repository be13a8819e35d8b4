"""A finished comparison: its charts and tables, and the buttons that adopt a method."""

import pandas as pd
import streamlit as st

from erl_core.charts.experiments import RATES, RELATIVE_MCSE, VIEWS, View
from erl_core.charts.standings import standings, winner
from erl_core.server.downloads import download_link
from erl_core.server.widgets.text import count, moment, plain
from erl_core.workflows.experiments.tables import failures
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.quality.screens.marks import chart
from erl_core.workspace.review.services.labels import labels_of
from erl_core.workspace.runs.screens.method_planning import SOURCES
from erl_core.workspace.runs.screens.method_ranking import show_details, show_ranking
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
    if (experiment.a_version, experiment.b_version) != (project.a_version, project.b_version):
        st.warning("The project's files have changed since this comparison.")
    tables = experiment.tables()
    views = {view: parts for view in VIEWS if (parts := view.parts(tables))}
    for view, tab in zip(views, st.tabs([view.title for view in views], on_change="rerun", key="view"), strict=True):
        if not tab.open:
            continue
        with tab:
            rows = _part(view, views[view])
            if view is RATES:
                _standings(actor, project, experiment, rows, busy)
                for failure in failures(tables["trials"]):
                    st.warning(plain(failure))
            else:
                st.markdown(f"**{plain(view.read(rows))}**")
                chart(view.draw(rows))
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


def _standings(actor: Actor, project: Project, experiment: Experiment, methods: pd.DataFrame, busy: bool) -> None:
    ranked = standings(methods, experiment.records // 2, project.task)
    st.subheader(winner(ranked), anchor=False)
    labels, now = int(ranked["labels"].iloc[0]), len(labels_of(actor, project.id))
    if experiment.plan.as_run:
        had = f"the {count(labels, 'label')} that it had" if labels else "no labels"
        st.caption(f"These are the rates that “Use this” gives in this project, with {had}.")
    else:
        st.caption(f"Methods that learn were trained on {labels:,} labelled records, and tested on the others.")
    if now != labels if experiment.plan.as_run else now < labels:
        st.warning(f"The project has {count(now, 'label')} now. Compare again to see what “Use this” would give.")
    show_ranking(actor, project, ranked, busy)
    chart(RATES.draw(ranked))


def _details(view: View, rows: pd.DataFrame) -> None:
    if view is RATES:
        show_details(rows)
        st.caption("The best of many methods looks a little better here than it is: an audit gives its true rates.")
        return
    st.caption(view.details)
    if view.table == "subsamples":
        chart(RELATIVE_MCSE(rows))
