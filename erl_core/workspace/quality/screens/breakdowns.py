"""The charts of the Quality screen."""

import pandas as pd
import streamlit as st

from erl_core.charts import rates as charts
from erl_core.charts import readings, tables
from erl_core.evaluation.evidence import Source
from erl_core.server.shell import link_to
from erl_core.server.widgets.jobs import job_panel
from erl_core.server.widgets.problems import problems
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.quality.screens.marks import chart, heading, table
from erl_core.workspace.quality.services import audits, quality

USUAL_MORE = 30


def show_rates(actor: Actor, run: StoredRun) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        quartiles = quality.by_quartile(actor, run.project_id)
        heading("From small gaps to large ones", readings.by_quartile(*quartiles), quartiles.source)
        chart(
            charts.by_quartile(quartiles.table, run.task),
            "The gap is how far a record's best candidate leads the next. Q1 holds the quarter with the smallest gaps. "
            "A gap is small in a real tie, but also in a sure non-match, where no candidate is likely.",
        )
    with right:
        trend = quality.trend(actor, run.project_id)
        heading("From run to run", readings.by_run(trend), *map(Source, trend["source"].unique()))
        details = "Each run's own decisions, before labels overrule them."
        if (trend["source"] == Source.AUDIT).any():
            details += " If you choose a run by these figures, release the audit and draw another."
        elif (trend["source"] == Source.TRUTH).any() and trend["labels"].any():
            details += " Records that any run learned from are left out of all."
        chart(charts.by_run(trend, run.task), details)
    table(tables.quartiles(quartiles.table, run.task))


def show_thresholds(actor: Actor, run: StoredRun) -> None:
    with st.spinner("Trying other thresholds"):
        rows, source = quality.by_threshold(actor, run.project_id)
    heading("Stricter or looser", readings.by_threshold(rows, run.threshold, source), source)
    left, right = st.columns(2, gap="large")
    with left:
        chart(
            charts.by_threshold(rows, run.threshold, run.task),
            "A higher threshold gives fewer false links and more missed matches. These are the run's own decisions, "
            "before labels overrule them.",
        )
    with right:
        table(tables.thresholds(rows, run.threshold, run.task))
    if source == Source.AUDIT:
        st.caption("An audit flatters a threshold that was chosen from it. If you change it now, it needs fresh cases.")
    link_to("results", "Change the threshold on Results")


def show_causes(actor: Actor, run: StoredRun) -> None:
    left, right = st.columns(2, gap="large")
    if sources := quality.by_source(actor, run.project_id):
        with left:
            heading("Where the errors arise", readings.by_source(sources.table), sources.source)
            chart(
                charts.by_source(sources.table, run.task),
                "Blocking never offered the partner. Scoring had it and decided wrongly. Clerk means a wrong label.",
            )
    if (calibration := quality.calibration(actor, run.project_id)) and len(calibration.table):
        with right:
            heading("Can the probabilities be trusted?", readings.calibration(calibration.table), calibration.source)
            chart(
                charts.calibration(calibration.table),
                "This is calibration. Of the best candidates given 80%, about 80% should be partners. Hover to see how "
                "many records each point rests on.",
            )
    if floor := quality.by_k(actor, run.project_id):
        with st.columns(2, gap="large")[0]:
            heading("Matches that were never candidates", readings.by_k(floor.table), floor.source)
            chart(
                charts.by_k(floor.table),
                "This share is the floor MMR. If it still falls at the right edge, raise k on the Link screen.",
            )


def show_sources(actor: Actor, run: StoredRun) -> None:
    pairs = quality.by_sources(actor, run.project_id)
    heading("By pair of sources", "Each row counts the links from one source's records to another's.", pairs.source)
    table(tables.groups(pairs.table, "Sources", run.task))


def show_groups(actor: Actor, run: StoredRun) -> None:
    column = st.selectbox("Group the records by", quality.columns(actor, run.project_id), width=360)
    if column is None:
        return
    groups = quality.by_column(actor, run.project_id, column)
    left, right = st.columns(2, gap="large")
    with left:
        heading("Link rate", readings.link_rate(groups.table))
        chart(
            charts.link_rate(groups.table, column),
            "This counts all records. A group that is linked less often may just have fewer partners.",
        )
    with right:
        heading("Error rates", readings.by_group(*groups), groups.source)
        if groups.table[["flr", "mmr"]].notna().any(axis=None):
            chart(
                charts.by_group(groups.table, column, run.task),
                "A group whose matches are missed more often biases any analysis of the linked records.",
            )
    table(tables.groups(groups.table, "Group", run.task))
    if groups.source == Source.AUDIT and actor.may(Role.MANAGER):
        _enlarge(actor, run, column, groups.table)


def _enlarge(actor: Actor, run: StoredRun, column: str, groups: pd.DataFrame) -> None:
    left = audits.left_in_groups(actor, run.project_id, column).reindex(groups["group"]).loc[lambda one: one > 0]
    if job_panel(actor, run.project_id, kinds=()) or left.empty:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        group = st.selectbox("Check more of one group", left.index, width=280)
        more = st.number_input("More cases", value=min(USUAL_MORE, int(left[group])), step=10, width=160)
        asked = st.button("Add them to the audit")
    if asked:
        with problems():
            audits.enlarge_for_group(actor, run.project_id, column, group, more)
            st.rerun()
    if (status := audits.audit_status(actor, run.project_id)) and status.waiting:
        link_to("review", f"Audit cases that wait for an answer: {status.waiting:,}")
