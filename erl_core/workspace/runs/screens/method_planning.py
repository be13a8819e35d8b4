"""Choosing what to compare."""

import pandas as pd
import streamlit as st

from erl_core.domain.catalogue import DESCRIPTIONS, traits_of
from erl_core.domain.experiments import Plan
from erl_core.domain.wording import count
from erl_core.server.shell import link_to
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import duration
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.quality.screens.truth import coverage_question, truth_panel
from erl_core.workspace.runs.services import experiments as service
from erl_core.workspace.runs.store.experiments import Experiment

SOURCES = {"truth": "The truth file", "sample": "The clerks' random sample", "import": "The imported labels"}
_CAUTIONS = {
    "sample": "Clerks saw only the candidates on the card and what they searched for. A partner that they did not "
    "find counts as none, which favours the method that made the cards.",
    "import": "The rates describe the whole file only if the imported records are a random sample of it.",
}


def plan_form(actor: Actor, project: Project, last: Experiment | None, busy: bool) -> None:
    sources = service.labelled_records(actor, project.id)
    coverage_question(actor, project)
    if not sources:
        st.info(
            "Methods are compared on records whose true partners are known. Load a truth file here, or go to Train to "
            "import labels or give the clerks a random sample. Answers to hard cases are no sample, and do not count."
        )
        truth_panel(actor, project)
        link_to("train", "Get a random sample labelled")
        return
    plan = last.plan if last else service.first_plan(actor, project.id)
    wide, narrow = st.columns([2, 1])
    methods = wide.multiselect("Methods", DESCRIPTIONS, plan.methods)
    source = narrow.selectbox("Labelled records", sources, format_func=lambda key: f"{SOURCES[key]} ({sources[key]:,})")
    left, middle, right = st.columns(3)
    with left:
        ks = _numbers("Candidates for each record (k)", (1, 5, 10, 20, 50), plan.ks)
    with middle:
        seeds = _numbers("Seeds, one for each split", tuple(range(42, 52)), plan.seeds)
    with right:
        fractions = _numbers(
            "Training fractions",
            (0.1, 0.25, 0.5, 0.75, 0.9),
            plan.fractions,
            "For a subsample assessment: each method that learns is fitted on ten random samples of each size.",
        )
    tunable = any(traits_of(method).tuning for method in methods)
    fine_tune = st.checkbox("Also run the fine-tuned forms", plan.fine_tune, disabled=not tunable)
    if source in _CAUTIONS:
        st.caption(_CAUTIONS[source])
    if problem := service.why_not_compare(actor, project.id, source):
        st.warning(problem)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not (methods and ks and seeds):
            st.caption("Choose at least one method, one k and one seed.")
            return
        with problems():
            plan = Plan.of(methods=methods, ks=ks, seeds=seeds, fractions=fractions, fine_tune=fine_tune and tunable)
            plan = service.planned(actor, project.id, plan, source)
            seconds = service.expected_seconds(actor, project.id, plan, sources[source])
            if st.button("Compare", type="primary", disabled=busy or bool(problem)):
                service.start_experiment(actor, project.id, plan, source)
                st.rerun()
            st.markdown(f"{count(len(plan.trials()), 'trial')}, roughly **{duration(seconds)}** on this machine's CPU.")
            st.caption("Trials that were run before are reused.")
        with st.popover("What the methods do"):
            st.table(pd.Series(DESCRIPTIONS, name="What it does"))
        if "truth" not in sources or problem:
            with st.popover("Load a truth file"):
                truth_panel(actor, project)


def _numbers(label: str, usual: tuple[float, ...], chosen: tuple[float, ...], help: str | None = None) -> list[str]:
    """Some of the usual values, or any that the analyst types. The plan checks them."""
    options = [str(number) for number in sorted({*usual, *chosen})]
    default = [str(number) for number in chosen]
    return st.multiselect(label, options, default, help=help, placeholder="None", accept_new_options=True)
