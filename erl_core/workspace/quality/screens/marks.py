"""Every figure says what it shows, and where it comes from."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from erl_core.evaluation.evidence import Source
from erl_core.server.widgets.text import plain

MARKS = {
    Source.TRUTH: ":green-badge[:material/verified: From the truth]",
    Source.AUDIT: ":blue-badge[:material/fact_check: From the audit]",
    Source.MODEL: ":orange-badge[:material/help: From the model]",
}


def heading(title: str, reading: str, *sources: Source) -> None:
    st.markdown(f"**{title}** &nbsp; {' '.join(MARKS[source] for source in sources)}  \n{plain(reading)}")


def chart(figure: go.Figure, details: str = "") -> None:
    """It cannot be dragged, so that a finger on it scrolls the page."""
    st.plotly_chart(figure.update_layout(dragmode=False), config={"displayModeBar": False})
    if details:
        st.expander("Details", type="compact").caption(details)


def table(rows: pd.DataFrame) -> None:
    """A short table in full, which wraps on a narrow screen."""
    st.table(rows.map(plain), hide_index=True, border="horizontal")
