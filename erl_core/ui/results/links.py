"""The searchable list of links, and what can be done with the rows that are selected."""

import math

import streamlit as st

from erl_core.services.access import Actor
from erl_core.services.results.results import Overview, find_links
from erl_core.store.projects import Project
from erl_core.store.results import PAGE_SIZE, LinkFilter, Order, Show
from erl_core.ui.results import corrections
from erl_core.ui.results.reasons import explain_pair
from erl_core.ui.results.tables import show_cases
from erl_core.ui.text import count

SHOW: dict[Show, str] = {
    "linked": "Linked",
    "unlinked": "Unlinked",
    "waiting": "Awaiting review",
    "clerk": "Decided by a person",
    "rule": "Decided by a rule",
    "all": "All records",
}
ORDERS: dict[Order, str] = {"file": "As in the file", "risk": "Most doubtful first", "gap": "Smallest gap first"}


def draw(actor: Actor, project: Project, result: Overview) -> None:
    wanted = _filter()
    page_key = f"page-{hash((wanted, result.run.id))}"
    page = st.session_state.get(page_key, 1)
    found = find_links(actor, project.id, wanted, page - 1)
    if page > 1 and not found.total:  # Corrections have emptied the last page.
        page = st.session_state[page_key] = 1
        found = find_links(actor, project.id, wanted)
    if not found.total:
        st.info("No record fits. Try other words, or choose “All records” under Show.")
        corrections.history(actor, project.id)
        return
    cases = found.table
    # A selection is a set of positions. It is dropped when the rows change, so it can never land on other records.
    rows = hash((*cases["a_id"], *cases["other_id"], *cases["decided_by"], *cases["b_id"]))
    clusters = project.one_file and wanted.show == "linked"
    picked = show_cases(cases, result, clusters=clusters, key=f"links-{rows}", on_select="rerun").selection.rows
    pairs = list(zip(cases["a_id"].iloc[picked], cases["other_id"].iloc[picked], strict=True))
    with st.container(horizontal=True, vertical_alignment="center"):
        corrections.buttons(project, pairs)
        hint = f"{len(pairs)} selected" if pairs else "Tick one to see why, or several to correct them"
        st.caption(f"{count(found.total, 'row')}. {hint}.", width="stretch")
        st.pagination(math.ceil(found.total / PAGE_SIZE), max_visible_pages=5, key=page_key)
    corrections.history(actor, project.id)
    if len(pairs) == 1:
        with st.container(border=True):
            if pairs[0][1]:
                explain_pair(actor, project.id, result, *pairs[0])
            else:
                st.write("No other record was similar enough to be a candidate.")
            corrections.other_partner(actor, project, pairs[0][0])


def _filter() -> LinkFilter:
    search, show, order, probability = st.columns([3, 2, 2, 2], gap="medium")
    return LinkFilter(
        search.text_input("Search", placeholder="An id, or any words of a record", max_chars=200),
        show.selectbox("Show", SHOW, format_func=SHOW.__getitem__),
        order.selectbox("Order", ORDERS, format_func=ORDERS.__getitem__),
        probability.slider("Probability", 0.0, 1.0, (0.0, 1.0), 0.01),
    )
