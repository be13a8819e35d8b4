"""Loading a project's truth."""

import streamlit as st

from erl_core.domain.tasks import UNIFY
from erl_core.domain.wording import count
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import moment, plain
from erl_core.server.widgets.uploads import release_uploads, upload_key
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.projects.services.files import current_files
from erl_core.workspace.quality.services import truth as service
from erl_core.workspace.quality.store.truth import Covers

_COVERS: dict[Covers, str] = {"named": "It covers only the records that it names", "all": "It lists every true pair"}


def coverage_question(actor: Actor, project: Project) -> None:
    """Asked while the truth looks partial."""
    if partial := service.partial_truth(actor, project.id):
        st.warning(f"**Does the truth file cover every record?** {plain(partial)} It counts once you have said.")
        with st.container(horizontal=True):
            for covers, label in _COVERS.items():
                if st.button(label):
                    service.say_what_truth_covers(actor, project.id, covers)
                    st.rerun()


def truth_panel(actor: Actor, project: Project) -> None:
    truth, current = service.truth_status(actor, project.id)
    if truth:
        with st.container(horizontal=True, vertical_alignment="center"):
            facts = f"{plain(truth.name)}: {count(truth.pairs, 'true pair')}, loaded {moment(truth.created_at)}."
            st.markdown(facts if current else f"{facts} **It is out of date:** the files have changed since.")
            if st.button("Remove the truth"):
                service.remove_truth(actor, project.id)
                st.rerun()
        if service.partial_truth(actor, project.id):
            st.markdown("**It does not count yet.** Answer the question above.")
        elif current:
            now = truth.covers or "all"
            said = st.radio("What it covers", _COVERS, list(_COVERS).index(now), _COVERS.__getitem__, horizontal=True)
            if said != now:
                service.say_what_truth_covers(actor, project.id, said)
                st.rerun()
    file = st.file_uploader("Truth file", key=upload_key("truth-"))
    rows = f"One row for each true pair: {project.task.pair_ids}. An empty second id says that there is none."
    rows = "One row for each record, with the columns source, id and entity." if project.task is UNIFY else rows
    for version in filter(None, current_files(actor, project.id).values()):
        if not version.layout.id_columns:
            rows += f" The ids of {plain(version.name)} are its row numbers, as Results shows them."
    st.caption(f"{rows} It trains nothing.")
    if file:
        with problems():
            service.load_truth(actor, project.id, file.getvalue(), file.name)
            release_uploads("truth-")
            st.rerun()
