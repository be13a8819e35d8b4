"""The draft that waits: what it would change, and the choice to commit or discard it."""

import streamlit as st

from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.results.services.changes import Changes
from erl_core.workspace.runs.screens.changes import change_notes, change_tables
from erl_core.workspace.runs.services.drafts import commit_draft, discard_draft
from erl_core.workspace.runs.services.previews import Preview, preview_draft
from erl_core.workspace.runs.services.repeating import remake_draft


def draft_panel(actor: Actor, project: Project) -> None:
    if not (preview := preview_draft(actor, project.id)):
        return
    draft = preview.draft
    with st.container(border=True), problems():
        if preview.changes:
            _summary(preview, preview.changes)
            change_notes(preview.changes)
        else:
            st.markdown("**New files wait, and another run has come into force since they were linked.**")
        with st.container(horizontal=True):
            if not preview.changes:
                if st.button("Link them again", type="primary"):
                    remake_draft(actor, project.id)
                    st.rerun()
            elif st.button(
                "Put it in force", f"commit-{draft.run.id}", type="secondary" if preview.objections else "primary"
            ):
                commit_draft(actor, project.id, draft.run.id)
                st.rerun()
            if st.button("Keep the earlier files" if draft.has_new_files else f"Keep run {draft.base.number}"):
                discard_draft(actor, project.id, draft.run.id)
                st.rerun()
        if preview.changes:
            change_tables(actor, project, preview.changes)


def _summary(preview: Preview, changes: Changes) -> None:
    run = preview.draft.run
    what = "The new files are linked, and not yet in force. They"
    if not preview.draft.has_new_files:
        what = f"Run {run.number} ({run.reason}) is not yet in force. It"
    links = "{new:,} new, {changed:,} changed and {withdrawn:,} withdrawn links".format(**changes.counts)
    st.markdown(f"**{what} would make {links}.**")
    with st.container(horizontal=True):
        for label, (before, after) in preview.sizes.items():
            st.metric(plain(label), f"{after:,}", f"from {before:,}", delta_color="off", delta_arrow="off", width=160)
    if preview.objections:
        st.warning(plain(" ".join(preview.objections)))
