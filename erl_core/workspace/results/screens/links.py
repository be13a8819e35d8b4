"""The searchable list of links, and what can be done with the rows that are selected."""

import math
from typing import Any

import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.shell import current_actor
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.results.screens import corrections
from erl_core.workspace.results.screens.reasons import explain_pair
from erl_core.workspace.results.screens.tables import show_cases
from erl_core.workspace.results.services.results import Overview, find_links
from erl_core.workspace.results.store.results import PAGE_SIZE, LinkFilter, Order, Show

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
        st.info(_nothing(project, wanted))
        corrections.history(actor, project.id)
        return
    cases = found.table
    # A selection is a set of positions. It is dropped when the rows change, so it can never land on other records.
    rows = hash((*cases["a_id"], *cases["other_id"], *cases["decided_by"], *cases["b_id"]))
    ticked, asked = show_cases(cases, result, clusters=found.as_clusters, key=f"links-{rows}", choosing=True)
    pairs = list(zip(cases["a_id"], cases["other_id"], strict=True))
    with st.container(horizontal=True, vertical_alignment="center"):
        corrections.buttons(project, [pairs[place] for place in ticked])
        hint = f"{len(ticked)} selected" if ticked else "Tick some to correct them. ↑ and ↓ move between rows"
        st.caption(f"{count(found.total, 'row')}. {hint}.", width="stretch")
        st.pagination(math.ceil(found.total / PAGE_SIZE), max_visible_pages=5, key=page_key)
    corrections.history(actor, project.id)
    if asked is not None:
        _why(project, result, *pairs[asked])


@st.dialog("Why?", width="large", on_dismiss="rerun")
def _why(project: Project, result: Overview, a_id: str, other_id: str) -> None:
    actor = current_actor()
    if other_id:
        explain_pair(actor, project.id, result, a_id, other_id)
    else:
        st.write("No other record was similar enough to be a candidate.")
    corrections.other_partner(actor, project, a_id)


def _nothing(project: Project, wanted: LinkFilter) -> str:
    if wanted.text.strip():
        return "No record fits. Try other words" + (", or choose “All records” above." if wanted.show != "all" else ".")
    if wanted.show == "linked" and wanted.probability == LinkFilter().probability:
        return f"{project.task.none_found} Choose “Unlinked” above to see the closest misses."
    return "No record is of this kind."


def _filter() -> LinkFilter:
    search, show, order, probability = st.columns([4, 2, 2, 1.3])
    bare: dict[str, Any] = {"label_visibility": "collapsed"}
    return LinkFilter(
        search.text_input(
            "Search", placeholder="Search by id or words", max_chars=200, icon=":material/search:", **bare
        ),
        show.selectbox("Show", SHOW, format_func=SHOW.__getitem__, **bare),
        order.selectbox("Order", ORDERS, format_func=ORDERS.__getitem__, **bare),
        probability.popover("Probability").slider("Probability", 0.0, 1.0, (0.0, 1.0), 0.01),
    )
