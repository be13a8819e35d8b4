"""Everything that happened to one case."""

import streamlit as st

from erl_core.services.access import Actor
from erl_core.services.review.labels import case_history
from erl_core.services.review.team import recent_cases
from erl_core.ui.downloads import download_link
from erl_core.ui.text import moment

COLUMNS = {
    "created_at": "When",
    "clerk": "Who",
    "purpose": "As",
    "answer": "Answer",
    "chosen": "Chosen",
    "status": "Status",
    "note": "Note",
    "seconds": "Seconds",
    "shown": "Shown",
}


def show_history(actor: Actor, project_id: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        a_id = st.selectbox(
            "Case",
            recent_cases(actor, project_id),
            accept_new_options=True,
            placeholder="Type a record's id",
            help="The latest cases are listed. Type the id of any other record.",
            width=320,
        )
        download_link("Download all judgements", project_id, "judgements")
        download_link("Download labels", project_id, "labels")
    history = case_history(actor, project_id, a_id.strip()) if a_id else None
    if history is None or history.empty:
        st.info("Nobody has answered this case." if a_id else "Each answer, change and undo will be listed here.")
        return
    history["created_at"] = history["created_at"].map(moment)
    st.dataframe(history[list(COLUMNS)].rename(columns=COLUMNS), hide_index=True, placeholder="")
