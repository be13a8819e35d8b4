"""Who downloaded, searched, looked up or erased."""

import streamlit as st

from erl_core.server.downloads import download_link
from erl_core.server.widgets.text import moment
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.privacy.services.access_log import MOST_SHOWN, recent_accesses


def show_accesses(actor: Actor, project_id: str) -> None:
    table = recent_accesses(actor, project_id)
    st.caption(
        f"The latest {MOST_SHOWN:,} lines. The log holds no values, ids or search words. A user's searches or lookups "
        "of one kind make one line a minute."
    )
    shown = table.assign(time=[moment(time) for time in table["time"]])
    st.dataframe(shown.rename(columns=str.capitalize), hide_index=True)
    download_link("Download the whole log", project_id, "access-log")
