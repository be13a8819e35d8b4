"""How wrong the links are, how sure that figure is, and what more review would buy."""

from functools import partial

import streamlit as st

from erl_core.domain.tasks import UNIFY
from erl_core.evaluation.evidence import Source
from erl_core.server.widgets.tabs import show_tabs
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.quality.screens import breakdowns
from erl_core.workspace.quality.screens.audit import show_audit
from erl_core.workspace.quality.screens.signing import show_signing
from erl_core.workspace.quality.screens.summary import show_headline, show_summary
from erl_core.workspace.quality.screens.truth import coverage_question, truth_panel
from erl_core.workspace.quality.services import quality


def show_quality(actor: Actor, project: Project) -> None:
    overview = quality.overview(actor, project.id)
    show_headline(overview)
    coverage_question(actor, project)

    measured, run = overview.source != Source.MODEL, overview.run
    tabs = {
        "Summary": partial(show_summary, actor, overview),
        "Audit": partial(show_audit, actor, run),
        "Rates": partial(breakdowns.show_rates, actor, run),
        "Sources": partial(breakdowns.show_sources, actor, run) if run.task is UNIFY else None,
        "Threshold": partial(breakdowns.show_thresholds, actor, run),
        "Causes": partial(breakdowns.show_causes, actor, run) if measured else None,
        "Who is missed": partial(breakdowns.show_groups, actor, run),
        "Report and sign-off": partial(show_signing, actor, overview),
    }
    # The key changes with the evidence, so that loading the truth turns to the summary.
    show_tabs(tabs, f"tab-{overview.source}", "Summary" if measured else "Audit")
    with st.expander("Truth, if you know every true pair", expanded=not measured):
        truth_panel(actor, project)
