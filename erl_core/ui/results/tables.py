"""Cases as a table, with both records side by side."""

from typing import Any

import pandas as pd
import streamlit as st

from erl_core.services.results.results import Overview

ROW_HEIGHT = 30
DECIDERS = {"clerk": "a person", "rule": "a rule", "scorer": "the model", "cross-encoder": "the cross-encoder"}


def decisions(cases: pd.DataFrame) -> pd.Series:
    """Such as "Linked", "Linked by a rule" or "Unlinked, to review"."""
    text = (cases["b_id"] != "").map({True: "Linked", False: "Unlinked"}).astype("str")
    if "status" not in cases:
        return text
    how = cases["decided_by"].map({"clerk": " by a person", "rule": " by a rule"}).astype("str").fillna("")
    return text + how.mask(cases["status"] == "awaiting review", ", to review")


def show_cases(cases: pd.DataFrame, result: Overview, *, clusters: bool = False, rows: int = 10, **options: Any) -> Any:
    """With `clusters`, each record stands under the others of its cluster. Otherwise it stands beside its partner."""
    one_file = result.run.one_file
    text, score = st.column_config.TextColumn, st.column_config.NumberColumn
    columns = {
        "cluster_id": text("Cluster", width=80),
        "a_id": text("Id" if one_file else "A id", width=65),
        "a_text": text("Record" if one_file else "Record in A", width=700 if clusters else 350),
        "b_text": text(
            "Closest record" if one_file else "Record in B", width=350, help="If unlinked, the best candidate."
        ),
        "other_id": text("Its id" if one_file else "B id", width=65),
        "probability": score("Probability", format="%.3f", width=80),
        "decision": text("Decision", width=130),
    }
    hidden = ("b_text", "other_id") if clusters else ("cluster_id",)
    shown = [name for name in columns if name not in hidden]
    if clusters:  # Naming a cluster only once shows where the next one begins.
        cases = cases.assign(cluster_id=cases["cluster_id"].mask(cases["cluster_id"].duplicated(), ""))
    return st.dataframe(
        cases.assign(decision=decisions(cases))[shown],
        column_config=columns,
        hide_index=True,
        row_height=ROW_HEIGHT,
        height=37 + ROW_HEIGHT * min(rows, len(cases)),
        **options,
    )
