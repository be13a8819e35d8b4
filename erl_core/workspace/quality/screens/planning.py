"""Choosing the size of an audit."""

import streamlit as st

from erl_core.charts import rates as charts
from erl_core.charts import readings
from erl_core.domain.tasks import Task
from erl_core.domain.wording import count
from erl_core.evaluation.audit.planner import PILOT, Forecast
from erl_core.evaluation.evidence import Source
from erl_core.evaluation.verdicts import percent
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.quality.screens.marks import chart, heading
from erl_core.workspace.quality.services import audits

USUAL_SIZE = 200


def show_planner(actor: Actor, run: StoredRun, so_far: int) -> None:
    forecast = audits.plan_audit(actor, run.project_id)
    least, most = max(so_far + 1, int(forecast.table["cases"].min())), int(forecast.table["cases"].max())
    if least > most:
        st.caption("The audit is as large as it can be.")
        return
    if not so_far:
        st.markdown("In an audit, clerks find the partners of a random sample of records, blind to the model's answer.")
    with st.container(horizontal=True):
        # The boxes have no limits of their own: Streamlit would silently keep the old number in place of a bad one.
        if st.radio("Plan by", ["Number of cases", "Margin"], horizontal=True) == "Margin":
            wanted = st.number_input("Wanted margin (± %)", value=2.0, step=0.5, width=180)
            size = max(least, forecast.cases_for(wanted / 100) or most)
            problem = "" if 0 < wanted <= 50 else "Choose a margin above 0, and of 50 at most."
        else:
            wanted, usual = None, min(most, max(least, 2 * so_far, USUAL_SIZE))
            size = st.number_input("Cases in all", value=usual, step=50, width=180)
            problem = "" if least <= size <= most else f"Choose from {least:,} to {most:,} cases."
    if problem:
        st.error(problem)
    else:
        if wanted:
            _needed(forecast, wanted / 100, most)
        _promise(forecast, size, so_far, run.task)
    label = "Add the cases" if so_far else "Start the audit"
    if st.button(label, type="primary", disabled=bool(problem)) and not problem:
        audits.start_audit(actor, run.project_id, size)
        st.rerun()
    if (details := st.expander("Details: the margin at each size", type="compact", on_change="rerun")).open:
        with details:
            heading("Forecast", readings.margins(forecast.table), Source.AUDIT if forecast.piloted else Source.MODEL)
            chart(charts.margins(forecast.table, min(max(size, least), most), run.task))


def _needed(forecast: Forecast, margin: float, most: int) -> None:
    fewest, usual, worst = (forecast.cases_for(margin, end) for end in ("_low", "", "_high"))
    if usual is None:
        st.warning(f"Even {most:,} cases, the most that this audit can have, may not give that margin.")
    elif fewest != worst:
        st.markdown(f"That takes from {fewest:,} to {f'{worst:,}' if worst else f'more than {most:,}'} cases.")


def _promise(forecast: Forecast, size: int, so_far: int, task: Task) -> None:
    def spanned(low: str, high: str) -> str:
        return f"about **{low}**" if low == high else f"**{low} to {high}**"

    margins = " ".join(
        f"{name}: {spanned(*(f'±{percent(margin)}' for margin in forecast.span(rate, size)))}."
        for rate, name in task.rates.items()
    )
    st.markdown(f"**{count(size, 'case')}** should give these margins. {margins}")
    before = forecast.span("answers", so_far) if so_far else (0, 0)
    cost = spanned(*(f"{end - start:,.0f}" for start, end in zip(before, forecast.span("answers", size), strict=True)))
    st.markdown(f"Expect {cost}{' more' * bool(so_far)} answers, since some cases are asked twice to catch slips.")
    if forecast.piloted:
        st.caption(
            "This rests on the answers so far. The margin of one audit can still be half as wide again, or more."
        )
    else:
        st.caption(
            f"A margin grows with the error rate, which nobody knows yet. The first {PILOT} answers serve as a pilot, "
            "and turn these ranges into one figure. You can start with that many, and enlarge the audit later."
        )
