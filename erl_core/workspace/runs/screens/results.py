"""The Results screen. It stands here because its tabs also adjust and repeat the run."""

from collections.abc import Callable

import streamlit as st

from erl_core.domain.tasks import DEDUPE
from erl_core.server.shell import open_page
from erl_core.server.widgets.jobs import job_panel
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.quality.screens import scores
from erl_core.workspace.results.screens import columns, exports, households, links, merging, reasons, summary
from erl_core.workspace.results.services.results import Overview, overview
from erl_core.workspace.runs.screens import control, draft, questions, repeat

Part = Callable[[Actor, Project, Overview], None]


def show_results(actor: Actor, project: Project, look_up: Part) -> None:
    if not project.run_id:
        st.title("Results", anchor=False)
        if job_panel(actor, project.id, kinds=("link",)):
            return
        actor, project = open_page("results", needs="run", title=False)
    questions.ask(actor, project)
    result = overview(actor, project.id)
    summary.draw(project, result)
    draft.draft_panel(actor, project)
    questions.offer(actor, project, result.counts)
    questions.distinct_offers(actor, project)
    # Each tab answers one question, with one or more parts.
    views: dict[str, list[Part]] = {
        "Clusters" if project.task.clusters else "Links": [links.draw],
        "How sure": [scores.draw],
        "Why": [columns.draw, reasons.draw],
        "Adjust": [control.draw],
        **({"Merge": [merging.draw]} if project.task.clusters else {}),
        **({"Households": [households.draw]} if project.task is DEDUPE else {}),
        "Look up": [look_up],
        "Export": [exports.draw],
        "Repeat": [repeat.draw],
    }
    for tab, parts in zip(st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                for draw in parts:
                    draw(actor, project, result)
