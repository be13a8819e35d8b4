"""Every figure says where it comes from."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from erl_core.quality.evidence import Source

MARKS = {
    Source.TRUTH: ":green-badge[:material/verified: From the truth]",
    Source.AUDIT: ":blue-badge[:material/fact_check: From the audit]",
    Source.MODEL: ":orange-badge[:material/help: From the model]",
}


def heading(title: str, *sources: Source) -> None:
    st.markdown(f"**{title}** &nbsp; {' '.join(MARKS[source] for source in sources)}")


def chart(figure: go.Figure, caption: str = "") -> None:
    st.plotly_chart(figure, config={"displayModeBar": False})
    if caption:
        st.caption(caption)


def table(rows: pd.DataFrame) -> None:
    """A short table in full. Its cells are never read as Markdown."""
    st.dataframe(rows, hide_index=True, height="content")
