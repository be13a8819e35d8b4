"""Methods side by side on the project's labelled records."""

import pandas as pd
import streamlit as st

from erl_core.charts.experiments import M_AND_U
from erl_core.domain.tasks import UNIFY
from erl_core.server.shell import link_to
from erl_core.server.widgets.jobs import job_panel
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.runs.screens.method_findings import findings
from erl_core.workspace.runs.screens.method_planning import plan_form
from erl_core.workspace.runs.services import experiments as service


def show_methods(actor: Actor, project: Project) -> None:
    if project.task is UNIFY:
        st.info("Methods are compared on one or two files. Make a project of two of the sources to compare them.")
        return
    method = plain(project.settings.method) + ", fine-tuned" * project.settings.neural.fine_tune
    st.markdown(f"This project's method is **{method}**. Compare it with others on records whose partners are known.")
    if st.session_state.pop("lacks-labels", False):
        st.warning(
            "This method learns from labels, and the project has none. Its next run needs some: a truth trains nothing."
        )
        link_to("train", "Import labels, or review some cases")
    busy = job_panel(actor, project.id, kinds=("experiment", "link"))

    experiments = service.list_experiments(actor, project.id)
    finished = [experiment for experiment in experiments if experiment.finished]
    last = experiments[0] if experiments else None
    if last and not busy and service.can_go_on(actor, project.id):
        with st.container(horizontal=True, vertical_alignment="center"), problems():
            if st.button("Go on", type="primary"):
                service.start_experiment(actor, project.id, last.plan, last.source)
                st.rerun()
            st.markdown(f"Comparison {last.number} has not finished. It goes on from the last trial that did.")

    with st.expander(
        "New comparison", expanded=not finished and not busy, key=f"plan-{len(experiments)}-{len(finished)}"
    ):
        plan_form(actor, project, last, busy)

    if fit := service.fit_in_force(actor, project.id).get("fellegi_sunter"):
        with st.expander("Field weights of the run in force"):
            weights = pd.DataFrame(fit["parameters"])
            st.markdown(f"**{plain(M_AND_U.read(weights))}**")
            st.plotly_chart(M_AND_U.draw(weights), config={"displayModeBar": False}, key="in-force")
            ending = f"EM {'converged' if fit['converged'] else 'had not converged'} after {fit['steps']:,} steps"
            st.caption(f"{M_AND_U.details} {ending}, with {fit['share']:.1%} of the candidates matching.")

    if finished:
        findings(actor, project, finished, busy)
