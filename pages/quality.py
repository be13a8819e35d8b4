"""How wrong the links are, how sure that figure is, and what more review would buy."""

import streamlit as st

from erl_core.evaluation.evidence import Source
from erl_core.server.shell import open_page
from erl_core.workspace.quality.screens.audit import show_audit
from erl_core.workspace.quality.screens.breakdowns import (
    show_causes,
    show_groups,
    show_rates,
    show_sources,
    show_thresholds,
)
from erl_core.workspace.quality.screens.signing import show_signing
from erl_core.workspace.quality.screens.summary import show_headline, show_summary
from erl_core.workspace.quality.screens.truth import coverage_question, truth_panel
from erl_core.workspace.quality.services import quality

actor, project = open_page("quality", needs="run")
overview = quality.overview(actor, project.id)
show_headline(overview)
coverage_question(actor, project)

measured = overview.source != Source.MODEL
sections = {
    "Summary": lambda: show_summary(actor, overview),
    "Audit": lambda: show_audit(actor, overview.run),
    "Rates": lambda: show_rates(actor, overview.run),
    **({"Sources": lambda: show_sources(actor, overview.run)} if project.many_files else {}),
    "Threshold": lambda: show_thresholds(actor, overview.run),
    "Causes": lambda: show_causes(actor, overview.run),
    "Who is missed": lambda: show_groups(actor, overview.run),
    "Report and sign-off": lambda: show_signing(actor, overview),
}
if not measured:
    del sections["Causes"]
# The key changes with the evidence, so that loading the truth turns to the summary.
tabs = st.tabs(
    list(sections), default="Summary" if measured else "Audit", key=f"tab-{overview.source}", on_change="rerun"
)
for tab, show in zip(tabs, sections.values(), strict=True):
    if tab.open:
        with tab:
            show()

with st.expander("Truth, if you know every true pair", expanded=not measured):
    truth_panel(actor, project)
