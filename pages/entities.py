"""Anyone's records across the sources, how the sources overlap, and what became of the ids."""

import streamlit as st

from erl_core.server.downloads import download_link
from erl_core.server.shell import link_to, open_page
from erl_core.server.widgets.text import count
from erl_core.workspace.results.screens.entity import show_entity
from erl_core.workspace.results.screens.overlap import changes_table, show_overlap
from erl_core.workspace.results.services.entities import id_history, source_overlap

actor, project = open_page("entities", needs="run")
if not project.many_files:
    st.info("Only a project with many sources has entities.")
    link_to("results", "See this project's results")
    st.stop()

overlap = source_overlap(actor, project.id)
with st.container(horizontal=True, vertical_alignment="center"):
    entities = count(int(overlap.patterns.sum()), "entity", "entities")
    records = count(int(overlap.sources["records"].sum()), "record")
    st.markdown(f"**{entities}** in {records} of {len(overlap.sources)} sources", width="stretch")
    download_link("Download entities", project.id, "links", type="primary")
    download_link("Merged records", project.id, "merged")

finding, overlapping, changes = st.tabs(["Find", "Overlap", "Merges and splits"], key="entities", on_change="rerun")
if finding.open:
    with finding:
        show_entity(actor, project.id)
if overlapping.open:
    with overlapping:
        show_overlap(overlap)
if changes.open:
    with changes:
        changes_table(id_history(actor, project.id), "No entity has been joined or split since the first run.")
        download_link("Retired entity ids", project.id, "retired-entities")
