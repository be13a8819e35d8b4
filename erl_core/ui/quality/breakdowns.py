"""The charts of the Quality screen."""

import streamlit as st

from erl_core.charts import rates as charts
from erl_core.charts import tables
from erl_core.quality.evidence import Source
from erl_core.services.access import Actor
from erl_core.services.quality import quality
from erl_core.store.runs import StoredRun
from erl_core.ui.quality.marks import chart, heading, table

_NEEDS_EVIDENCE = "This needs an audit or a truth file."


def show_rates(actor: Actor, run: StoredRun) -> None:
    left, right = st.columns(2, gap="large")
    with right:
        quartiles = quality.by_quartile(actor, run.project_id)
        heading("By gap quartile", quartiles.source)
        chart(
            charts.by_quartile(quartiles.table, run.one_file),
            "The gap is how far a record's best candidate leads the next. Q1 holds the quarter with the smallest gaps.",
        )
    with left:
        trend = quality.trend(actor, run.project_id)
        heading("By run", *map(Source, trend["source"].unique()))
        caption = "Each run's own decisions, before labels overrule them."
        if (trend["source"] == Source.AUDIT).any():
            caption += " If you choose a run by these figures, release the audit and draw another."
        elif (trend["source"] == Source.TRUTH).any() and trend["labels"].any():
            caption += " Records that any run learned from are left out of all."
        chart(charts.by_run(trend, run.one_file), caption)
    left, right = st.columns(2, gap="large")
    with left:
        thresholds = quality.by_threshold(actor, run.project_id)
        heading("Against the threshold", thresholds.source)
        counted = "each candidate pair, before clustering" if run.one_file else "each record's best candidate"
        chart(
            charts.by_threshold(thresholds.table, run.threshold, run.one_file),
            f"A higher threshold gives fewer false links and more missed matches. This counts {counted}. "
            "An audit never draws this chart, so that it cannot choose the threshold that it measures.",
        )
    with right:
        if floor := quality.by_k(actor, run.project_id):
            heading("Lost in blocking, against k", floor.source)
            chart(
                charts.by_k(floor.table),
                "The floor MMR is the share of true matches that are not among a record's k nearest candidates. No "
                "scorer can find those. If it still falls at the right edge, raise k on the Link screen.",
            )
        else:
            heading("Lost in blocking, against k")
            st.caption("This needs a truth file. An audit's count of the matches lost in blocking is under Causes.")


def show_causes(actor: Actor, run: StoredRun) -> None:
    gains = quality.review_gains(actor, run.project_id)
    heading("What more review would buy", gains.source)
    table(tables.gains(gains.table, run.one_file))
    rough = " These are rough, since few of those cases are in the audit." * (gains.source == Source.AUDIT)
    st.caption(f"If clerks take the hardest unanswered cases next, and are right about all that they see.{rough}")
    left, right = st.columns(2, gap="large")
    with left:
        if sources := quality.by_source(actor, run.project_id):
            heading("Errors by source", sources.source)
            chart(
                charts.by_source(sources.table, run.one_file),
                "Blocking never offered the partner: raise k or pair more fields. Scoring had it and decided wrongly: "
                "review and retrain. Clerk means that a label is wrong.",
            )
        else:
            heading("Errors by source")
            st.caption(_NEEDS_EVIDENCE)
    with right:
        if calibration := quality.calibration(actor, run.project_id):
            heading("Calibration", calibration.source)
            chart(
                charts.calibration(calibration.table),
                "Of the best candidates given 80%, about 80% should be partners. Below the diagonal, the model is too "
                "ready to link. Hover to see how many records each point rests on.",
            )
        else:
            heading("Calibration")
            st.caption(_NEEDS_EVIDENCE)


def show_groups(actor: Actor, run: StoredRun) -> None:
    column = st.selectbox("Group the records by", quality.columns(actor, run.project_id), width=360)
    if column is None:
        return
    groups = quality.by_column(actor, run.project_id, column)
    left, right = st.columns(2, gap="large")
    with left:
        heading("Link rate, counted over all records")
        chart(charts.link_rate(groups.table, column))
    with right:
        heading("Error rates", groups.source)
        chart(charts.by_group(groups.table, column, run.one_file))
    table(tables.groups(groups.table, "Group", run.one_file))
    st.caption(
        "A group that is linked less often may just have fewer partners. A higher rate of missed matches shows that it "
        "is being missed, which biases any analysis of the linked records."
    )
