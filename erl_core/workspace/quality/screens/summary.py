"""The top of the screen, and its first tab. Neither has a chart, so the screen opens without loading Plotly."""

import streamlit as st

from erl_core.charts import readings, tables
from erl_core.evaluation.audit.estimator import Estimate
from erl_core.evaluation.evidence import Source
from erl_core.evaluation.verdicts import TargetVerdict, percent
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.quality.screens.marks import MARKS, heading, table
from erl_core.workspace.quality.services import quality

_VERDICTS = {
    TargetVerdict.MET: ":green-badge[:material/check: {}]",
    TargetVerdict.NOT_MET: ":red-badge[:material/close: {}]",
    TargetVerdict.CANNOT_TELL: ":gray-badge[:material/question_mark: {}]",
}
_BASIS = {
    Source.TRUTH: "The links were checked against the truth file.",
    Source.AUDIT: "The ranges are 95% intervals from a blind random sample.",
    Source.MODEL: "An audit or a truth file would tell. The model's own estimate can be many times too low.",
}


def show_headline(overview: quality.QualitySummary) -> None:
    st.subheader(overview.headline, anchor=False)
    result = f"Run {overview.run.number}{', after review' * overview.reviewed}."
    st.markdown(f"{MARKS[overview.source]} &nbsp; {result} {_BASIS[overview.source]}")
    names, targets = overview.run.task.rates, vars(overview.targets)
    with st.container(horizontal=True):
        for rate, verdict in overview.verdicts.items():
            badge = _VERDICTS[verdict].format(verdict)
            st.markdown(f"{names[rate]} at most {100 * targets[rate]:g}%: {badge}", width="content")
    for warning in overview.warnings:
        st.warning(plain(warning), icon=":material/warning:")


def show_summary(actor: Actor, overview: quality.QualitySummary) -> None:
    run, best = overview.run, Estimate.of(overview.rates.iloc[0])
    go_by = "Go by these" if overview.source != Source.MODEL else "The model's guess"
    heading(go_by, "They are the rates of the result as you would download it now.", overview.source)
    for column, (key, name) in zip(st.columns(2), run.task.rates.items(), strict=True):
        rate, target = getattr(best, key), getattr(overview.targets, key)
        with column.container(border=True, gap=None):
            st.metric(name, percent(rate.value, target))
            if rate.high > rate.low:
                st.caption(f"Very likely between {percent(rate.low, target)} and {percent(rate.high, target)}")
    for note in overview.notes:
        st.caption(plain(note))
    if len(overview.rates) > 1:
        with st.expander("Details: the other estimates", type="compact"):
            table(tables.rates(overview.rates, run.task, overview.targets))
    gains = quality.review_gains(actor, run.project_id)
    heading("What more review would buy", readings.gains(gains.table, gains.source), gains.source)
    table(tables.gains(gains.table, run.task))
    rough = " These are rough, since few of those cases are in the audit." * (gains.source == Source.AUDIT)
    st.caption(f"If clerks take the hardest unanswered cases next, and are right about all that they see.{rough}")
