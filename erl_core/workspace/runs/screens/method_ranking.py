"""The methods of a comparison, best first, as "Use this" would run them."""

import pandas as pd
import streamlit as st

from erl_core.domain.experiments import adopted
from erl_core.domain.tasks import Task
from erl_core.domain.wording import count
from erl_core.evaluation.verdicts import percent
from erl_core.server.shell import link_to
from erl_core.server.widgets.problems import problems
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.quality.screens.marks import table
from erl_core.workspace.runs.services import experiments as service


def show_ranking(actor: Actor, project: Project, ranked: pd.DataFrame, busy: bool) -> None:
    """`ranked` comes from `charts.standings.standings`."""
    # Each cell names itself, so that a row can wrap on a narrow screen.
    for row in ranked.itertuples():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{row.method}**", width=190)
            st.text(_rates(row, project.task), width=300)
            st.caption(_more(row), width=280)
            if adopted(project.settings, row.method, row.k) == project.settings:
                st.badge("In use", icon=":material/check:", color="green")
            elif st.button("Use this", key=f"use-{row.method}", disabled=busy or not row.runs):
                with problems():
                    job = service.adopt_method(actor, project.id, row.method, row.k)
                    st.session_state["lacks-labels"] = job is None
                    st.rerun()
    if (ranked["learns"] & (ranked["labels"] < ranked["half"])).any():
        link_to("train", "Get labels: a truth file trains nothing")


def show_details(methods: pd.DataFrame) -> None:
    st.caption(
        "Means over the test halves, ± one Monte Carlo standard error (MCSE). FLR and MMR count records. Over pairs, "
        "FDR is the share of those linked that are false, FNR of the true ones that are not linked, and FPR of all "
        "others that are linked. Seconds are for one split."
    )
    rows = {
        "Method": methods["method"],
        "FLR": map(_with_mcse, methods["flr"], methods["flr_mcse"]),
        "MMR": map(_with_mcse, methods["mmr"], methods["mmr_mcse"]),
        "FDR": map(percent, methods["fdr"]),
        "FNR": map(percent, methods["fnr"]),
        "FPR": (f"{fpr:.1e}" if fpr else "0" for fpr in methods["fpr"]),
        "Seconds": map("{:,.1f}".format, methods["seconds"]),
    }
    table(pd.DataFrame({name: list(cells) for name, cells in rows.items()}))
    for row in methods.dropna(subset="mec_flr").itertuples():
        own = f"FLR at {row.mec_flr:.1%} and its MMR at {row.mec_mmr:.1%}"
        st.caption(f"Without test labels, {row.method} would put its own {own}, counting pairs.")


def _rates(row: pd.Series, task: Task) -> str:
    if not row.runs:
        return "Needs labels" if row.learns else "Failed"
    if pd.isna(row.flr):
        return "Links nothing"
    return ", ".join(f"{percent(getattr(row, rate))} {name.lower()}" for rate, name in task.errors.items())


def _more(row: pd.Series) -> str:
    if not row.learns:
        return "It uses no labels"
    if row.labels >= row.half:
        return "More labels were not tried"
    taught = "no links" if pd.isna(row.taught_flr) else f"{percent(row.taught_flr)} false"
    return f"With {count(row.half, 'label')}: {taught}, {percent(row.taught_mmr)} missed"


def _with_mcse(rate: float, mcse: float) -> str:
    return percent(rate) if pd.isna(mcse) else f"{percent(rate)} ± {percent(mcse)}"
