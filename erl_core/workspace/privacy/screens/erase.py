"""Finding a record, seeing what would go, and erasing it."""

import pandas as pd
import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.shell import current_actor
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.privacy.services import erasing
from erl_core.workspace.privacy.services.erasing import Plan, Record

_PLAN, _DONE = "erasure-plan", "erasure-done"


def show_erase(actor: Actor, project_id: str) -> None:
    if not (sources := erasing.erasable_sources(actor, project_id)):
        st.info("This project holds no records yet.")
        return
    if done := st.session_state.pop(_DONE, None):
        st.success(done)
    st.caption("Removes a record's values and id from all that this project keeps. You see what will go first.")
    with (
        st.form("erase", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        record_id = st.text_input("Id of the record", help="Or its row number, as the Results screen shows it.")
        source = st.selectbox("Source", sources, None, lambda name: f"{name} ({sources[name]})", placeholder="Any")
        asked = st.form_submit_button("Show what will go")
    if asked and record_id.strip():
        st.session_state.pop(_PLAN, None)
        st.session_state[_PLAN] = erasing.plan_erasure(actor, project_id, record_id, source)
        if not st.session_state[_PLAN]:
            st.info("This record has been erased already.")
    if plan := st.session_state.get(_PLAN):
        _show_plan(plan)


def _show_plan(plan: Plan) -> None:
    st.dataframe(pd.DataFrame([plan.record.cells]), hide_index=True)
    st.markdown("It will go from:\n" + "".join(f"\n- {plain(place)}" for place in plan.places))
    chosen = [plan.record]
    if plan.others:
        st.markdown("These are linked to it. Tick those that should go too.")
        for other in plan.others:
            if st.checkbox(_named(other), key=f"erase-{plan.record.id}-{other.source}-{other.id}"):
                chosen.append(other)
    st.warning(plan.not_covered)
    with st.container(horizontal=True):
        if st.button(f"Erase {count(len(chosen), 'record')}", type="primary"):
            _confirm(plan, chosen)
        st.button("Cancel", on_click=st.session_state.pop, args=(_PLAN, None))


def _named(record: Record) -> str:
    values = " · ".join(value for value in record.cells.values() if value not in ("", record.id))
    return plain(f"{record.id} in {record.source}: {values[:200]}")


@st.dialog("Erase for good?")
def _confirm(plan: Plan, records: list[Record]) -> None:
    st.markdown("\n".join(f"- {_named(one)}" for one in records))
    st.write("This cannot be undone. A running job is cancelled, and other users wait until the erasure is done.")
    if st.button("Erase for good", type="primary"):
        with problems(), st.spinner("Erasing"):
            erased = erasing.erase_records(current_actor(), plan.project_id, [(one.source, one.id) for one in records])
            st.session_state.pop(_PLAN, None)
            st.session_state[_DONE] = f"Erased {count(erased, 'record')}. {plan.not_covered}"
            st.rerun()
