"""Anyone's records across the sources, how the sources overlap, and what became of the ids."""

import streamlit as st

from erl_core.domain.tasks import UNIFY
from erl_core.domain.wording import count
from erl_core.server.downloads import download_link
from erl_core.server.shell import link_to
from erl_core.server.widgets.tabs import show_tabs
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.results.screens.entity import show_entity
from erl_core.workspace.results.screens.overlap import changes_table, show_overlap
from erl_core.workspace.results.services.entities import id_history, source_overlap


def show_entities(actor: Actor, project: Project) -> None:
    if project.task is not UNIFY:
        st.info("Only a project with many sources has entities.")
        link_to("results", "See this project's results")
        return

    overlap = source_overlap(actor, project.id)
    with st.container(horizontal=True, vertical_alignment="center"):
        entities = count(int(overlap.patterns.sum()), "entity", "entities")
        records = count(int(overlap.sources["records"].sum()), "record")
        st.markdown(f"**{entities}** in {records} of {len(overlap.sources)} sources", width="stretch")
        download_link("Download entities", project.id, "links", type="primary")
        download_link("Merged records", project.id, "merged")

    def changes() -> None:
        changes_table(id_history(actor, project.id), "No entity has been joined or split since the first run.")
        download_link("Retired ids", project.id, "retired")

    tabs = {"Find": lambda: show_entity(actor, project.id), "Overlap": lambda: show_overlap(overlap)}
    show_tabs(tabs | {"Merges and splits": changes}, "entities")
