"""A finished comparison: its charts and tables, and the buttons that adopt a method."""

import pandas as pd
import streamlit as st

from erl_core.charts.experiments import RATES, VIEWS, View
from erl_core.domain.experiments import adopted
from erl_core.services.access import Actor
from erl_core.services.runs import experiments as service
from erl_core.store.experiments import Experiment
from erl_core.store.projects import Project
from erl_core.ui.downloads import download_link
from erl_core.ui.methods.planning import SOURCES
from erl_core.ui.problems import problems
from erl_core.ui.text import count, moment, plain
from erl_core.workflows.experiments.tables import failures

_COLUMNS = {
    "Method": None,
    "False links": "FLR: the share of the links that are wrong, ± its MCSE.",
    "Missed matches": "MMR: the share of the records with a partner that are not linked to one, ± its MCSE.",
    "FDR": "Of the pairs that are linked, the share that are false.",
    "FNR": "Of the true pairs, the share that are not linked.",
    "FPR": "Of all other pairs, the share that are linked.",
    "Seconds": "For one split, as if no other trial had run. The cross-encoder reads only the test half.",
    "": None,
}
_WIDTHS = (2.6, 2, 2, 1, 1, 1.1, 1.3, 1.4)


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
    for view, tab in zip(VIEWS, st.tabs([view.title for view in VIEWS], on_change="rerun", key="view"), strict=True):
        if not tab.open:
            continue
        with tab:
            if view.table not in tables:
                st.info(f"To see this, compare again with {view.needs}.")
                continue
            name = _chart(view, tables[view.table], project)
            if view is RATES:
                table = tables["methods"]
                _ranking(actor, project, table[table["k"] == int(name.removeprefix("k = "))], busy)
                for failure in failures(tables["trials"]):
                    st.warning(plain(failure))
            with st.container(horizontal=True):
                download_link("Download CSV", project.id, "experiment", experiment=experiment.id, table=view.table)
                if view is RATES:
                    download_link("Every split", project.id, "experiment", experiment=experiment.id, table="trials")


def _chart(view: View, table: pd.DataFrame, project: Project) -> str:
    charts = view.draw(table)
    names = list(charts)
    name = names[-1 if view is RATES else 0]
    if len(names) > 1:
        name = st.pills(view.title, names, default=name, required=True, label_visibility="collapsed")
    elif name and view is not RATES:
        st.markdown(f"**{name}**")
    st.plotly_chart(charts[name], config={"displayModeBar": False})
    one_file = " In one file, a record's link is its closest partner in its cluster."
    st.caption(view.caption + one_file * (project.one_file and view is RATES))
    return name


def _ranking(actor: Actor, project: Project, table: pd.DataFrame, busy: bool) -> None:
    for column, (title, meaning) in zip(st.columns(_WIDTHS), _COLUMNS.items(), strict=True):
        column.caption(title, help=meaning)
    for row in table.sort_values("f1", ascending=False, kind="stable").itertuples():
        *columns, last = st.columns(_WIDTHS, vertical_alignment="center")
        cells = (
            row.method,
            _with_mcse(row.flr, row.flr_mcse),
            _with_mcse(row.mmr, row.mmr_mcse),
            f"{row.fdr:.1%}",
            f"{row.fnr:.1%}",
            f"{row.fpr:.1e}" if row.fpr else "0",
            f"{row.seconds:,.1f}",
        )
        for column, cell in zip(columns, cells, strict=True):
            column.text(cell)
        if adopted(project.settings, row.method, row.k) == project.settings:
            last.badge("In use", icon=":material/check:", color="green")
        elif last.button("Use this", key=f"use-{row.method}", disabled=busy):
            with problems():
                st.session_state["lacks-labels"] = service.adopt_method(actor, project.id, row.method, row.k) is None
                st.rerun()
    for row in table.dropna(subset="mec_flr").itertuples():
        own = f"FLR at {row.mec_flr:.1%} and its MMR at {row.mec_mmr:.1%}"
        st.caption(f"Without test labels, {row.method} would put its own {own}, counting pairs.")


def _with_mcse(rate: float, mcse: float) -> str:
    return f"{rate:.1%}" if pd.isna(mcse) else f"{rate:.1%} ± {mcse:.1%}"
