"""Why two records were linked, or why not."""

import streamlit as st

from erl_core.charts import readings
from erl_core.charts.scores import evidence
from erl_core.domain.errors import InputError
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.projects.screens.rules import rule_text
from erl_core.workspace.results.screens.picking import pick_record
from erl_core.workspace.results.services.reasons import pair_evidence, pair_verdict
from erl_core.workspace.results.services.results import Overview
from erl_core.workspace.review.services.labels import case_history

AT_ONCE = 100_000
"""The weights need both files in memory. With more records than this, they are worked out only when asked for."""


def draw(actor: Actor, project: Project, result: Overview) -> None:
    st.subheader("Explain a pair", anchor=False)
    st.write("Choose any two records to see why they were linked, or why not.")
    first, second = project.task.records
    with st.container(horizontal=True):
        a_id = pick_record(actor, project.id, "a", first, key="explain-a")
    with st.container(horizontal=True):
        b_id = pick_record(actor, project.id, "b", second, key="explain-b", but=a_id if project.task.clusters else None)
    if a_id and b_id:
        with st.container(border=True):
            explain_pair(actor, project.id, result, a_id, b_id)


def explain_pair(actor: Actor, project_id: str, result: Overview, a_id: str, b_id: str) -> None:
    verdict = pair_verdict(actor, project_id, a_id, b_id)
    st.markdown(f"**{'Linked' if verdict.linked else 'Not linked'}.** {plain(verdict.why)}")
    records, weights = st.columns(2)
    records.table(verdict.records.map(plain).rename(columns=plain), hide_index=True, border="horizontal")
    with weights, problems():
        if result.a.size + result.b.size <= AT_ONCE or st.toggle("Show what each field counts for", key="weigh"):
            _weights(actor, project_id, result, a_id, b_id)
    if len(history := case_history(actor, project_id, a_id)):
        with st.expander("Answers on this record"):
            shown = {"created_at": "When", "clerk": "Who", "answer": "What", "shown": "Shown", "chosen": "Chosen"}
            shown |= {"note": "Note", "status": "Now"}
            st.dataframe(history[list(shown)], column_config=shown, hide_index=True)


def _weights(actor: Actor, project_id: str, result: Overview, a_id: str, b_id: str) -> None:
    try:
        with st.spinner("Weighing the fields"):
            found = pair_evidence(actor, project_id, a_id, b_id)
    except InputError as reason:  # Not every two records can be compared.
        st.info(plain(reason))
        return
    for rule in found.rules:
        st.markdown(f"This rule applies: {rule_text(rule, result.run.task)}")
    for constraint in found.broken:
        st.markdown(f"They were never compared, since {plain(constraint.a)} must equal {plain(constraint.b)}.")
    st.markdown(plain(readings.evidence(found.weights, found.needed)))
    st.plotly_chart(evidence(found.weights), config={"displayModeBar": False}, alt="What each field counts for")
