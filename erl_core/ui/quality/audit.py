"""Planning an audit, and following it."""

import streamlit as st

from erl_core.charts import rates as charts
from erl_core.charts import tables
from erl_core.quality.audit.planner import SMALLEST
from erl_core.quality.evidence import Source
from erl_core.quality.verdicts import percent, rate_names
from erl_core.services.access import Actor, Role
from erl_core.services.quality import audits
from erl_core.store.runs import StoredRun
from erl_core.ui.jobs import job_panel
from erl_core.ui.quality.marks import chart, heading, table
from erl_core.ui.shell import link_to
from erl_core.ui.text import count

USUAL_SIZE = 200


def show_audit(actor: Actor, run: StoredRun) -> None:
    if job_panel(actor, run.project_id, kinds=("audit",)):
        return
    status = audits.audit_status(actor, run.project_id)
    if status and status.state == "open":
        _progress(actor, run, status)
    elif status and status.state == "released":
        st.info(f"Audit {status.audit.number} was released for training, so it measures nothing now.")
    elif status:
        st.warning(f"Audit {status.audit.number} is out of date: it was drawn from another version of the files.")
    if not actor.may(Role.MANAGER):
        st.caption("A manager plans, enlarges and releases audits.")
    elif status and status.state == "open":
        if (enlarge := st.expander("Enlarge the audit", key="enlarge", on_change="rerun")).open:
            with enlarge:
                _planner(actor, run, status.audit.size)
        with st.expander("Release for training"):
            st.markdown("Its answers become labels, and it can never measure errors again. This cannot be undone.")
            if st.button("Release the audit"):
                audits.release_audit(actor, run.project_id)
                st.rerun()
    else:
        _planner(actor, run, 0)


def _progress(actor: Actor, run: StoredRun, status: audits.AuditStatus) -> None:
    audit, done = status.audit, status.answered + status.unsure
    unsure = f", {status.unsure:,} of them unsure" * bool(status.unsure)
    st.progress(done / audit.size, f"Audit {audit.number}: {done:,} of {count(audit.size, 'case')} answered{unsure}")
    if status.waiting or status.second_looks:
        first = " The first figures appear once every stratum has an answer." * (done < SMALLEST)
        link_to("review", f"{count(status.waiting + status.second_looks, 'case')} in the clerks' queue")
        st.caption(f"Audit cases come first there, with no sign of the model's answer.{first}")
    if status.unsure:
        st.caption("An unsure case widens the intervals until a manager settles it on the Team screen.")
    if status.unseen:
        st.warning(
            f"Links have changed since the audit. In {count(status.unseen, 'case')} the clerk never saw the record "
            "that is now linked, which widens the intervals."
        )
        if actor.may(Role.MANAGER) and st.button(f"Ask for {count(status.unseen, 'more look')}", type="primary"):
            audits.ask_missing_looks(actor, run.project_id)
            st.rerun()
    if status.strata is not None:
        with st.expander("How the sample was drawn"):
            table(tables.strata(status.strata))


def _planner(actor: Actor, run: StoredRun, so_far: int) -> None:
    forecast = audits.plan_audit(actor, run.project_id)
    least, most = max(so_far + 1, int(forecast.table["cases"].min())), int(forecast.table["cases"].max())
    if least > most:
        st.caption("The audit is as large as it can be.")
        return
    left, right = st.columns(2, gap="large")
    with left:
        if not so_far:
            st.markdown("Clerks find the partners of a random sample of records, blind to the model's answer.")
        with st.container(horizontal=True):
            if st.radio("Plan by", ["Number of cases", "Margin"], horizontal=True) == "Margin":
                wanted = st.number_input("Wanted margin (± %)", 0.01, 50.0, 2.0, 0.5, width=180)
                needed = forecast.cases_for(wanted / 100)
                size = max(least, needed or most)
            else:
                usual = min(most, max(least, 2 * so_far, USUAL_SIZE))
                size = needed = st.number_input("Cases in all", least, most, usual, 50, width=180)
        if needed is None:
            st.warning(f"Even {most:,} cases, the most that an audit can have, would not give that margin.")
        flr, mmr = (f"±{percent(margin)}" for margin in forecast.margins(size))
        names = rate_names(run.one_file)
        st.markdown(
            f"**{count(size, 'case')}** should give these margins. "
            f"{names['flr']}: **{flr}**. {names['mmr']}: **{mmr}**."
        )
        st.caption(
            "The margin is half the width of the 95% interval. It grows with the error rate, so this is a forecast, "
            "which improves as answers come in. You can enlarge the audit later."
        )
        if st.button(f"Add {count(size - so_far, 'case')}" if so_far else "Start the audit", type="primary"):
            audits.start_audit(actor, run.project_id, size)
            st.rerun()
    with right:
        heading("Forecast margins", *[Source.MODEL, Source.AUDIT][: 1 + bool(so_far)])
        chart(charts.margins(forecast.table, size, run.one_file))
