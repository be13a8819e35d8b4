"""The head of the screen: the counts, and the download that most visits are for."""

import streamlit as st

from erl_core.domain.tasks import UNIFY
from erl_core.domain.wording import count
from erl_core.server.downloads import download_link
from erl_core.server.shell import link_to
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.results.screens.exports import chosen_columns, chosen_format, download_button
from erl_core.workspace.results.services.results import Overview


def draw(project: Project, result: Overview) -> None:
    run, counts = result.run, result.counts
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Results", anchor=False, width="content")
        files = result.a.name if run.task.clusters else f"{result.a.name} (A) and {result.b.name} (B)"
        st.caption(f"Run {run.number} on {plain(files)}", width="stretch")
        if counts.waiting:
            link_to("review", f"Review {count(counts.waiting, 'case')}")
        download_button(project, result)
    if project.task is UNIFY:
        figures = {"Records": counts.records, "Entities": counts.records - counts.linked + counts.partners}
        figures["Entities of several records"] = counts.partners
    elif run.task.clusters:
        surplus = counts.linked - counts.partners
        figures = {"Records": counts.records, "Clusters with duplicates": counts.partners, "Duplicates": surplus}
        figures["Left after merging"] = counts.records - surplus
    else:
        figures = {f"Linked ({counts.linked / counts.records:.1%} of A)": counts.linked}
        figures |= {"Unlinked in A": counts.records - counts.linked, "Unlinked in B": result.b.size - counts.partners}
    figures |= {"Awaiting review": counts.waiting, "Decided by a person": counts.by_clerk}
    with st.container(horizontal=True, gap="medium", key="counts"):
        for label, number in figures.items():
            st.metric(label, f"{number:,}", width="content")
    if counts.several and run.settings.resolve != "all-partners":
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"People gave several partners to {count(counts.several, 'record')}. “Download links” has one row for "
                "each record, with its first partner.",
                width="content",
            )
            download_link(
                "Download all partners",
                project.id,
                "links",
                all_partners=True,
                fmt=chosen_format(),
                **chosen_columns(result),
            )
    if not run.is_on_files_of(project):
        st.info("The files have changed since this run. To bring the results up to date, see the Repeat tab.")
    for file in {result.a.id: result.a, result.b.id: result.b}.values():
        for doubt in file.layout.doubts:
            if not doubt.answered:
                link_to("data", f":small[{plain(doubt.text)} If that is wrong, mend it on Data.]")
        if any(one.question for one in file.layout.profiles):
            link_to("data", f"There is a question about how {plain(file.name)} was read")
    for note in run.notes:
        st.warning(plain(note))
