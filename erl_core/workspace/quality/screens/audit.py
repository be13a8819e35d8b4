"""Following an audit, and ending it."""

import streamlit as st

from erl_core.charts import tables
from erl_core.domain.wording import count
from erl_core.evaluation.audit.planner import SMALLEST
from erl_core.server.shell import link_to
from erl_core.server.widgets.jobs import job_panel
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.core.services.jobs import job_status
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.quality.screens.marks import table
from erl_core.workspace.quality.screens.planning import show_planner
from erl_core.workspace.quality.services import audits


def show_audit(actor: Actor, run: StoredRun) -> None:
    # That a job went well needs no message: the audit's progress shows it.
    failed = (latest := job_status(actor, run.project_id)) and latest.job.state == "failed"
    if job_panel(actor, run.project_id, kinds=("audit",) if failed else ()):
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
        _manage(actor, run, status)
    else:
        show_planner(actor, run, 0)


def _progress(actor: Actor, run: StoredRun, status: audits.AuditStatus) -> None:
    audit, done, manager = status.audit, status.answered + status.unsure, actor.may(Role.MANAGER)
    st.progress(done / audit.size, f"Audit {audit.number}: {done:,} of {count(audit.size, 'case')} answered")
    if queued := status.waiting + status.second_looks + status.second_answers:
        link_to("review", f"{count(queued, 'case')} in the clerks' queue")
        first = f" The first figures appear after {min(SMALLEST, audit.size)} answers." * (done < SMALLEST)
        again = " Some come twice, to catch slips." * bool(status.second_answers)
        st.caption(f"Audit cases come first there, with no sign of the model's answer.{again}{first}")
    if status.unsure:
        st.warning(
            f"In {count(status.unsure, 'case')} a clerk was unsure, or two answers differ. That widens the ranges "
            "until a manager decides."
        )
        if manager:
            link_to("team", "Decide them on Team, under Disputes")
    if status.unseen:
        st.warning(
            f"Links have changed since the audit. In {count(status.unseen, 'case')} the clerk never saw the record "
            "that is now linked, which widens the ranges."
        )
        if manager and st.button(f"Ask for {count(status.unseen, 'more look')}", type="primary"):
            audits.ask_missing_looks(actor, run.project_id)
            st.rerun()
    if status.unconfirmed:
        st.info(
            f"In {count(status.unconfirmed, 'case')} one answer alone says that the result is wrong. The ranges allow "
            "for slips among them."
        )
        if manager and st.button(f"Ask for {count(status.unconfirmed, 'second answer')}"):
            audits.ask_second_answers(actor, run.project_id)
            st.rerun()
    if status.strata is not None:
        with st.expander("Details: how the sample was drawn", type="compact"):
            split = f"Two answers differed in {count(status.split, 'case')}."
            st.caption(f"Clerks have given {count(status.answers, 'answer')}. {split}")
            table(tables.strata(status.strata))


def _manage(actor: Actor, run: StoredRun, status: audits.AuditStatus) -> None:
    if (enlarge := st.expander("Enlarge the audit", key=f"enlarge-{status.audit.size}", on_change="rerun")).open:
        with enlarge:
            show_planner(actor, run, status.audit.size)
    if not status.answers:
        if st.button("Cancel the audit"):
            audits.cancel_audit(actor, run.project_id)
            st.rerun()
        return
    with st.expander("Release for training"):
        st.markdown("Its answers become labels, and it can never measure errors again. This cannot be undone.")
        if st.button("Release the audit"):
            audits.release_audit(actor, run.project_id)
            st.rerun()
