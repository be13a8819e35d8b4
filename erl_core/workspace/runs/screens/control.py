"""The analyst's two ways to overrule the model at large: the threshold, and rules."""

import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.widgets.jobs import job_panel
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.projects.screens.rules import rules_editor
from erl_core.workspace.results.screens.tables import show_cases
from erl_core.workspace.results.services.results import Overview, threshold_effect
from erl_core.workspace.runs.services.linking import start_with_rules
from erl_core.workspace.runs.services.thresholds import start_threshold


def draw(actor: Actor, project: Project, result: Overview) -> None:
    if not job_panel(actor, project.id, kinds=("threshold", "link")):
        st.subheader("Threshold", anchor=False)
        _threshold(actor, project, result)
        st.subheader("Rules", anchor=False)
        _rules(actor, project, result)


def _threshold(actor: Actor, project: Project, result: Overview) -> None:
    run = result.run
    now = min(max(round(run.threshold, 2), 0.01), 0.99)
    threshold = st.slider("Link when the probability is at least", 0.01, 0.99, now, 0.01, key=f"threshold-{run.id}")
    if threshold == now:
        st.write(
            "Move the slider to see what would change. A higher threshold makes fewer false links and misses more "
            "matches. Whatever a person or a rule decided stays as it is."
        )
        return
    effect, lower = threshold_effect(actor, project.id, threshold), threshold < run.threshold
    # With these two, a record's fate also hangs on the others that compete for its partner or share its cluster.
    about = "About " if effect.total and (run.task.clusters or run.one_to_one) else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"{about}{count(effect.total, 'record')} would {'gain a' if lower else 'lose their'} link.", width="content"
        )
        if st.button("Use this threshold", type="primary"):
            start_threshold(actor, project.id, threshold)
            st.rerun()
    if effect.total:
        st.caption("Those nearest to the new threshold, as they stand now:")
        show_cases(effect.table, result, key="crossing")


def _rules(actor: Actor, project: Project, result: Overview) -> None:
    rules_editor(actor, project)
    if project.settings.rules != result.run.settings.rules:
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Apply the rules", type="primary"):
                start_with_rules(actor, project.id)
                st.rerun()
            st.caption("The results do not follow these rules yet.")
