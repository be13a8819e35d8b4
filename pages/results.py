"""The links or clusters: look at them, see why, correct them, export them, and repeat with the next files."""

import streamlit as st

from erl_core.services.results.results import overview
from erl_core.ui.jobs import job_panel
from erl_core.ui.lookup import box
from erl_core.ui.results import columns, control, exports, links, merging, quick_check, reasons, repeat, scores, summary
from erl_core.ui.shell import open_page

actor, project = open_page("results", needs="files", title=False)
if not project.run_id:
    st.title("Results", anchor=False)
    if job_panel(actor, project.id, kinds=("link",)):
        st.stop()
actor, project = open_page("results", needs="run", title=False)
quick_check.ask(actor, project)
result = overview(actor, project.id)
summary.draw(project, result)
quick_check.draw(actor, project)

# Each tab answers one question, with one or more parts.
views = {
    "Clusters" if project.one_file else "Links": [links.draw],
    "How sure": [scores.draw],
    "Why": [columns.draw, reasons.draw],
    "Adjust": [control.draw],
    **({"Merge": [merging.draw]} if project.one_file else {}),
    "Look up": [box.draw],
    "Export": [exports.draw],
    "Repeat": [repeat.draw],
}
for tab, parts in zip(st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab:
            for draw in parts:
                draw(actor, project, result)
