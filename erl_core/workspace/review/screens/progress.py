"""How far the review has come, and how each clerk is doing."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.shell import link_to
from erl_core.server.widgets.text import duration, plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.review.services.team import LONGEST_SECONDS, TeamReport, set_aside, team_report

OnSetAside = Callable[[Actor, str, str], str]
"""Is told the project and the clerk, and returns a sentence on what else follows."""
ALPHA_HELP = (
    "Krippendorff's alpha on the cases that two clerks answered blind: 1 is full agreement and 0 is chance. "
    "Above 0.8 is usually taken as reliable. Below 0.67, clearer instructions are needed."
)


def show_progress(actor: Actor, project_id: str, on_set_aside: OnSetAside) -> None:
    report = team_report(actor, project_id)
    progress, total = report.progress, report.progress.done + report.progress.left
    st.progress(progress.done / total if total else 1.0, f"{progress.done:,} of {count(total, 'case')} answered")
    left, finish, disputes, agreement = st.columns(4)
    left.metric("Answers still needed", f"{report.to_answer:,}")
    parts = {"audit case": progress.audit, "second review": report.to_answer - progress.left}
    if among := [count(number, noun) for noun, number in parts.items() if number]:
        left.caption(f"Among them {' and '.join(among)}.")
    with finish:
        _time_to_finish(report)
    disputes.metric("Disputes", f"{progress.disputes:,}")
    disputes.caption("Settle them under Disputes." if progress.disputes else "None waits for you.")
    agreement.metric("Agreement (alpha)", "–" if report.alpha is None else f"{report.alpha:.2f}", help=ALPHA_HELP)
    agreement.caption(
        f"The same answer on {report.agreed:,} of {count(report.compared, 'case')}."
        if report.compared
        else "No case has two answers yet."
    )
    if report.clerks.empty:
        st.info("Nobody has answered a case yet. Add clerks under Accounts, or start by yourself.")
        link_to("review", "Review the hard cases")
        return
    _clerks(report.clerks)
    _setting_aside(actor, project_id, report.clerks, on_set_aside)


def _time_to_finish(report: TeamReport) -> None:
    at_work = int((report.clerks["at_work"].astype(bool) & ~report.clerks["set_aside"]).sum())
    if not report.work_seconds:
        st.metric("Time to finish", "–" if report.to_answer else "Done")
        return
    st.metric("Time to finish", duration(report.work_seconds / max(at_work, 1)))
    st.caption(f"With the {at_work} clerks now at work." if at_work > 1 else "For one clerk, at the pace so far.")


def _clerks(clerks: pd.DataFrame) -> None:
    def share(part: str, whole: str) -> list[str]:
        return [f"{k / n:.0%} of {n:,}" if n else "–" for k, n in zip(clerks[part], clerks[whole], strict=True)]

    number, text = st.column_config.NumberColumn, st.column_config.TextColumn
    st.dataframe(
        clerks[["cases", "cases_an_hour", "median_seconds"]].assign(
            unsure=100 * clerks["unsure"],
            agreed=share("agreed", "compared"),
            right=share("right", "known"),
            status=clerks["set_aside"].map({True: "Set aside", False: "Counted"}),
        ),
        column_config={
            "_index": text("Clerk"),
            "cases": number("Cases", format="localized"),
            "cases_an_hour": number(
                "Cases an hour", format="%.0f", help=f"No case counts for more than {LONGEST_SECONDS // 60} minutes."
            ),
            "median_seconds": number("Median seconds", format="%.1f"),
            "unsure": number("Unsure", format="%.0f%%"),
            "agreed": text("Agrees with a colleague", help="On cases that another clerk also answered."),
            "right": text("Right on known cases", help="Cases with a known answer, mixed into the queue unannounced."),
            "status": text("Answers"),
        },
    )


def _setting_aside(actor: Actor, project_id: str, clerks: pd.DataFrame, then: OnSetAside) -> None:
    with st.expander("Set a clerk's answers aside, or restore them"):
        st.caption(
            "Answers that are set aside stop counting in links, training and audits, and their cases go back to the "
            "other clerks. That clerk gets no more cases meanwhile. Nothing is deleted."
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            clerk = st.selectbox("Clerk", list(clerks.index), width=280)
            aside = not clerks.loc[clerk, "set_aside"]
            if st.button("Set answers aside" if aside else "Restore answers"):
                set_aside(actor, project_id, clerk, aside=aside)
                told = f"The answers of {clerk} {'are set aside' if aside else 'count again'}."
                st.toast(plain(f"{told} {then(actor, project_id, clerk)}".strip()), duration="long")
                st.rerun()
