"""The Link screen: one button, with advanced settings folded away, the job's progress, and past runs."""

import streamlit as st

from erl_core.domain.errors import InputError
from erl_core.domain.tasks import UNIFY
from erl_core.domain.wording import count
from erl_core.server.shell import go, link_to
from erl_core.server.widgets.jobs import job_panel
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import duration, memory, plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.services.jobs import job_status, running_job
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.runs.screens.draft import draft_panel
from erl_core.workspace.runs.screens.link_settings import advanced_settings, distinct_columns
from erl_core.workspace.runs.screens.past_runs import past_runs
from erl_core.workspace.runs.services.history import run_history
from erl_core.workspace.runs.services.link_plans import Plan, plan_link
from erl_core.workspace.runs.services.linking import start_link, start_link_without_models


def show_link(actor: Actor, project: Project) -> None:
    try:
        plan = plan_link(actor, project.id)
    except InputError as error:
        st.error(plain(str(error)))
        link_to("data", "Go to the Data screen")
        return
    steps, status = run_history(actor, project.id), job_status(actor, project.id)
    run = next((one.run for one in steps if one.run.id == project.run_id), None)
    _describe(project, plan)
    distinct_columns(project, plan.files, plan.fields)
    _buttons(actor, project, plan, run, busy=bool(running_job(actor, project.id)))
    if not job_panel(actor, project.id, kinds=("link",)):
        if status and status.job.kind == "link" and status.job.error == "ModelUnavailable":
            st.caption("The default method needs no download. This turns off the settings that use a pretrained model.")
            if st.button("Link without the model", type="primary"):
                start_link_without_models(actor, project.id)
                st.rerun()
        for note in run.notes if run else ():
            st.warning(plain(note))
    draft_panel(actor, project)
    with st.expander("Advanced settings", key="advanced", on_change="rerun") as advanced:
        if advanced.open:
            advanced_settings(actor, project, plan.files)
            link_to("methods", "Compare methods")
    if steps:
        past_runs(actor, project, steps)


def _describe(project: Project, plan: Plan) -> None:
    files = [f"**{plain(file.name)}** ({count(file.size, 'record')})" for file in plan.files]
    if project.task is UNIFY:
        files = [f"**{plain(', '.join(one.name for one in project.settings.sources or ()))}**"]
    st.markdown(project.task.purpose.format(*files))
    fields = ", ".join(field.name for field in plan.fields)
    learning = f"Learns from {count(plan.labelled, 'labelled record')}." if plan.labelled else "Needs no labels."
    takes = f"Takes about {duration(plan.estimate.seconds)} and {memory(plan.estimate.megabytes)} of memory."
    st.caption(f"Compares {plain(fields)}.  \n{learning} {takes}")


def _buttons(actor: Actor, project: Project, plan: Plan, run: StoredRun | None, busy: bool) -> None:
    if plan.estimate.megabytes > plan.free_megabytes and not busy:
        st.warning(
            f"A run may need {memory(plan.estimate.megabytes)} of memory, and only {memory(plan.free_megabytes)} is "
            "free. Close other programs, compare fewer fields, or ask for fewer candidates under Advanced settings."
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        linking = st.button(project.task.start, type="secondary" if plan.up_to_date else "primary", disabled=busy)
        if run and not busy:
            if st.button("See the results", type="primary" if plan.up_to_date else "secondary"):
                go("entities" if project.task is UNIFY else "results")
            if st.button("Review the hard cases"):
                go("review")
            if not plan.up_to_date:
                st.markdown(f"The files or settings have changed since run {run.number}.")
    with problems():
        if linking:
            start_link(actor, project.id)
            st.rerun()
