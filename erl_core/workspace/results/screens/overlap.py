"""How the sources overlap, and what became of the ids."""

import pandas as pd
import streamlit as st

from erl_core.domain.wording import count
from erl_core.entities.overlap import Overlap
from erl_core.server.widgets.text import moment
from erl_core.workspace.results.store.entities import IdChange

MOST_CHANGES = 200
MOST_PATTERNS = 15
_SENTENCES = {
    "joined": "{0.before} was joined to {0.after}, and its id retired",
    "split": "{records} left {0.before} for {0.after}",
    "gone": "{0.before} was retired, since its records are gone",
}


def show_overlap(overlap: Overlap) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**Sources**")
        titles = {"records": "Records", "entities": "Entities", "only": "In no other source"}
        st.dataframe(overlap.sources.rename(columns=titles), height="content")
        st.markdown("**Entities that two sources share**")
        st.dataframe(overlap.shared, height="content")
    with right:
        st.markdown("**Where the entities are found**")
        patterns = overlap.patterns[:MOST_PATTERNS].rename_axis("In just these sources").reset_index(name="Entities")
        bar = st.column_config.ProgressColumn(format="%d", max_value=int(overlap.patterns.max()), color="blue")
        st.dataframe(patterns, hide_index=True, height="content", column_config={"Entities": bar})


def changes_table(changes: list[IdChange], otherwise: str) -> None:
    if not changes:
        st.caption(otherwise)
        return
    rows = [
        (moment(one.created_at), _SENTENCES[one.change].format(one, records=count(one.records, "record")), one.cause)
        for one in changes[:MOST_CHANGES]
    ]
    st.dataframe(pd.DataFrame(rows, columns=["When", "What", "By"]), hide_index=True)
    if len(changes) > MOST_CHANGES:
        st.caption(f"The latest {MOST_CHANGES} of {len(changes):,}.")
