"""Accepting, rejecting and changing links, and undoing that."""

from collections.abc import Callable

import streamlit as st

from erl_core.domain.errors import InputError
from erl_core.domain.wording import count
from erl_core.server.shell import current_actor
from erl_core.server.widgets.text import moment, plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.results.screens.picking import pick_record
from erl_core.workspace.results.services.correcting import Pair, accept_links, give_partner, reject_links, taken_warning
from erl_core.workspace.review.services.labels import corrections, undo_correction

LISTED = 20


def buttons(project: Project, pairs: list[Pair]) -> None:
    """The callbacks hold the pairs that were on the screen, whatever others have answered since."""
    if project.task.clusters:
        accept, reject = "Confirm that each is a duplicate of its closest record.", "Take each out of its cluster."
    else:
        accept, reject = "Confirm that each pair is a match.", "Say that each pair is no match."
    usable = any(b_id for _, b_id in pairs)
    for label, service, meaning in (("Accept", accept_links, accept), ("Reject", reject_links, reject)):
        st.button(label, help=meaning, disabled=not usable, on_click=_act, args=(service, project.id, pairs))


def other_partner(actor: Actor, project: Project, a_id: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        itself = a_id if project.task.clusters else None
        chosen = pick_record(actor, project.id, "b", "Find another partner", key=f"partner-{a_id}", but=itself)
        if taken := chosen and taken_warning(actor, project.id, a_id, chosen):
            st.button("Take it for this record", on_click=_act, args=(give_partner, project.id, a_id, chosen, True))
        elif chosen:
            st.button("Link to this record", on_click=_act, args=(give_partner, project.id, a_id, chosen))
    if taken:
        st.warning(f"{plain(taken)} If you take it, that record loses it.")
    _show_refusal()


def history(actor: Actor, project_id: str) -> None:
    _show_refusal()
    batches = corrections(actor, project_id)
    if batches.empty:
        return
    lines = [
        (
            one.batch,
            f"{plain(one.note)}: {count(one.cases, 'record')}, by {plain(one.clerk)} at {moment(one.created_at)}",
        )
        for one in batches.itertuples()
    ]

    def undoable(batch: str, text: str) -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(text, width="content")
            st.button(
                "Undo",
                key=f"undo-{batch}",
                type="tertiary",
                icon=":material/undo:",
                on_click=_act,
                args=(undo_correction, project_id, batch),
            )

    undoable(*lines[0])
    if earlier := lines[1:]:
        with st.expander("Earlier corrections"):
            page = st.pagination(-(-len(earlier) // LISTED), key="corrections-page") if len(earlier) > LISTED else 1
            for line in earlier[(page - 1) * LISTED : page * LISTED]:
                undoable(*line)


def _act(service: Callable[..., object], *arguments: object) -> None:
    try:
        service(current_actor(), *arguments)
    except InputError as refusal:  # Raised from a callback, it would take the place of the whole screen.
        st.session_state["correction-refused"] = str(refusal)


def _show_refusal() -> None:
    if refusal := st.session_state.pop("correction-refused", None):
        st.warning(plain(refusal))
