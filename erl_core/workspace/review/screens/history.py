"""Everything that happened to one case."""

import streamlit as st

from erl_core.server.downloads import download_link
from erl_core.server.widgets.text import moment, plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.review.services.labels import case_history
from erl_core.workspace.review.services.team import describe_records, recent_cases


def show_history(actor: Actor, project_id: str) -> None:
    recent = recent_cases(actor, project_id)
    records = describe_records(actor, project_id, "a", recent)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        a_id = st.selectbox(
            "Case",
            recent,
            format_func=lambda key: _named(key, records),
            accept_new_options=True,
            placeholder="Type a record's id",
            help="The latest cases are listed. Type the id of any other record.",
        )
        download_link("Download all judgements", project_id, "judgements")
        download_link("Download labels", project_id, "labels")
    history = case_history(actor, project_id, a_id.strip()) if a_id else None
    if not a_id or history is None or history.empty:
        st.info("Nobody has answered this case." if a_id else "Each answer, change and undo will be listed here.")
        return
    st.markdown(f"**{plain(_named(a_id, describe_records(actor, project_id, 'a', [a_id.strip()])))}**")
    shown = list(dict.fromkeys(key for ids in (*history["shown"], *history["chosen"]) for key in _ids(ids)))
    partners = describe_records(actor, project_id, "b", shown)
    rows = [
        {
            "When": moment(one.created_at),
            "Who": plain(f"{one.clerk} ({one.purpose})" if one.clerk else one.purpose),
            "Answer": plain(one.answer),
            "Chosen": "  \n".join(plain(_named(key, partners)) for key in _ids(one.chosen)),
            "Status": plain(one.status),
            "Note": plain(one.note),
        }
        for one in history.itertuples()
    ]
    st.table(rows, hide_index=True, border="horizontal")
    with st.expander("The candidates that were shown"):
        st.markdown("\n".join(f"- {plain(_named(key, partners))}" for key in shown) or "None.")


def _ids(joined: str) -> list[str]:
    return joined.split(" | ") if joined else []


def _named(key: str, records: dict[str, str]) -> str:
    """The id comes first, since a list cuts the end of a long line."""
    return f"{key}: {records[key]}" if records.get(key) else key
