"""The top of the screen: one sentence, the two rates, and the targets."""

import streamlit as st

from erl_core.charts import tables
from erl_core.quality.evidence import Source
from erl_core.quality.verdicts import Verdict, rate_names
from erl_core.services.quality.quality import Overview
from erl_core.ui.quality.marks import MARKS, table

_VERDICTS = {
    Verdict.MET: ":green-badge[:material/check: {}]",
    Verdict.NOT_MET: ":red-badge[:material/close: {}]",
    Verdict.CANNOT_TELL: ":gray-badge[:material/question_mark: {}]",
}
_BASIS = {
    Source.TRUTH: "Every record was checked against the truth file.",
    Source.AUDIT: "The ranges are 95% intervals from a blind random sample.",
    Source.MODEL: "Plan an audit or load a truth file, below. The model's own estimate can be many times too low, and "
    "answers on hard cases are no random sample, so they give no error rate.",
}


def show_summary(overview: Overview) -> None:
    st.subheader(overview.headline, anchor=False)
    result = f"Run {overview.run.number}{', after review' * overview.reviewed}."
    st.markdown(f"{MARKS[overview.source]} &nbsp; {result} {_BASIS[overview.source]}")
    if overview.verdicts:
        names, targets = rate_names(overview.run.one_file), vars(overview.targets)
        st.markdown(
            " &emsp; ".join(
                f"{names[rate]} at most {100 * targets[rate]:g}%: {_VERDICTS[verdict].format(verdict)}"
                for rate, verdict in overview.verdicts.items()
            )
        )
    for warning in overview.warnings:
        st.warning(warning, icon=":material/warning:")
    table(tables.rates(overview.rates, overview.run.one_file))
    if overview.notes:
        st.caption(" ".join(overview.notes))
