"""Targets, the report and sign-offs."""

import streamlit as st

from erl_core.domain.errors import InputError
from erl_core.evaluation.evidence import Source
from erl_core.server.downloads import download_link
from erl_core.server.shell import current_actor
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import moment, plain
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.quality.services import quality, signoffs
from erl_core.workspace.quality.store.signoffs import Signoff
from erl_core.workspace.review.store.rows import NOTE_LENGTH


def show_signing(actor: Actor, overview: quality.QualitySummary) -> None:
    project_id = overview.run.project_id
    seen = signoffs.result_stamp(actor, project_id, overview.run.id)
    targets, report, signing = st.columns([3, 4, 4], gap="large")
    with targets:
        _targets(actor, overview)
    with report:
        st.markdown("**Report**")
        columns = st.multiselect(
            "Add rates by these columns",
            quality.columns(actor, project_id),
            placeholder="None",
            help="This puts the columns' common values into the report. Otherwise it holds no record values.",
        )
        with st.container(horizontal=True):
            download_link("Download report", project_id, "report", type="primary", by=columns)
            download_link("As JSON", project_id, "report", fmt="json", by=columns)
        st.caption("One HTML file that needs no network and prints well.")
    with signing:
        _sign(actor, overview, tuple(columns), seen)
    for signoff in signoffs.list_signoffs(actor, project_id):
        _signed(actor, signoff, seen)


def _signed(actor: Actor, signoff: Signoff, seen: str) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            when = f"run {signoff.run_number}, signed by {plain(signoff.created_by)} on {moment(signoff.created_at)}"
            st.markdown(f"**{plain(signoff.name)}**: {when}. {signoff.summary}")
            if signoff.withdrawn_at:
                by = f"by {plain(signoff.withdrawn_by or '')} on {moment(signoff.withdrawn_at)}"
                st.markdown(f":red-badge[Withdrawn] {by}: {plain(signoff.withdrawn_because or '')}")
            elif change := signoffs.since_signing(signoff, seen):
                st.markdown(f":orange-badge[Out of date] {change}")
            if signoff.redacted_at:
                st.markdown(f":gray-badge[Redacted] on {moment(signoff.redacted_at)}, when a record was erased.")
            st.caption(f"SHA-256 of the download: {signoff.sha256}")
        download_link("Download sign-off", signoff.project_id, "signoff", id=signoff.id)
        if actor.may(Role.MANAGER) and not signoff.withdrawn_at and st.button("Withdraw", key=f"withdraw-{signoff.id}"):
            _withdraw(signoff)


@st.dialog("Withdraw the sign-off?")
def _withdraw(signoff: Signoff) -> None:
    st.markdown(f"**{plain(signoff.name)}** will be marked as withdrawn, for good. Its download is kept as it is.")
    with st.form("withdraw", border=False):
        reason = st.text_input("Reason", max_chars=NOTE_LENGTH)
        if st.form_submit_button("Mark as withdrawn", type="primary"):
            with problems():
                signoffs.withdraw_signoff(current_actor(), signoff.project_id, signoff.id, reason)
                st.rerun()


def _targets(actor: Actor, overview: quality.QualitySummary) -> None:
    st.markdown("**Targets**")
    fixed, before = not actor.may(Role.MANAGER), vars(overview.targets)
    with st.form("targets", border=False):
        wanted = [
            st.number_input(
                f"{name} at most, in %",
                0.0,
                100.0,
                None if before[rate] is None else 100 * before[rate],
                0.5,
                placeholder="No target",
                disabled=fixed,
            )
            for rate, name in overview.run.task.rates.items()
        ]
        if st.form_submit_button("Save targets", disabled=fixed):
            flr, mmr = (None if target is None else target / 100 for target in wanted)
            quality.set_targets(actor, overview.run.project_id, flr, mmr)
            st.rerun()


def _sign(actor: Actor, overview: quality.QualitySummary, columns: tuple[str, ...], seen: str) -> None:
    st.markdown("**Sign-off**")
    if not actor.may(Role.MANAGER):
        st.caption("A manager can freeze the result under a name.")
        return
    project_id = overview.run.project_id
    # The callback holds the result that is on the screen. The name stays, so that a second press asks for the same.
    with st.form("sign-off", border=False):
        st.text_input(
            "Name of the sign-off", max_chars=signoffs.LONGEST_NAME, placeholder="Such as: March release", key="signing"
        )
        st.form_submit_button("Sign off", on_click=_freeze, args=(project_id, columns, seen))
    if refusal := st.session_state.get("sign-off-refused", {}).get(seen):
        st.error(plain(refusal))
    unmeasured = " Its errors have not been measured, and the report will say so." * (overview.source == Source.MODEL)
    st.caption(f"Freezes the result, the report and the hashes of the input files in one download.{unmeasured}")


def _freeze(project_id: str, columns: tuple[str, ...], seen: str) -> None:
    actor, refused = current_actor(), {}
    try:
        signoffs.sign_off(actor, project_id, st.session_state["signing"], columns, seen)
    except InputError as error:
        refused = {signoffs.result_stamp(actor, project_id): str(error)}
    st.session_state["sign-off-refused"] = refused
