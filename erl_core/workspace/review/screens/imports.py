"""Labels from a file."""

import streamlit as st

from erl_core.domain.wording import count
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import moment, plain
from erl_core.server.widgets.uploads import release_uploads, upload_key
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.review.services.labels import import_labels, import_warnings, label_imports, withdraw_import


def label_files(actor: Actor, project: Project) -> None:
    st.caption(
        f"The first two columns are {project.task.pair_ids}. List all of each record's partners, or leave the second "
        "id empty if it has none. With a column named `label` (1 or 0), each row judges just that pair. Imports "
        "overrule clerks' answers."
    )
    if given := st.file_uploader("File of labels", key=upload_key("labels-")):
        with problems():
            import_labels(actor, project.id, given.name, given.getvalue())
            release_uploads("labels-")
            st.rerun()
    warnings = import_warnings(actor, project.id)
    for one in label_imports(actor, project.id):
        with st.container(horizontal=True, vertical_alignment="center"):
            by = f"added {moment(one.created_at)} by {plain(one.created_by)}"
            st.markdown(f"**{plain(one.name)}**: {count(one.records, 'record')}, {by}", width="content")
            if st.button("Withdraw", key=f"withdraw-{one.id}", help="Whatever it overruled counts again."):
                withdraw_import(actor, project.id, one.id)
                st.rerun()
        if one.id in warnings:
            st.warning(f"{warnings[one.id]} A manager settles that on the Team screen, under Disputes.")
