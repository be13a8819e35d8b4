"""A job's progress while it runs, and its outcome afterwards."""

from collections.abc import Callable, Sequence

import streamlit as st

from erl_core.server.shell import current_actor
from erl_core.server.widgets.text import duration, plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.services.jobs import JobStatus, cancel_job, job_status
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.projects.services.projects import open_project
from erl_core.workspace.runs.services.linking import summary_in_force
from erl_core.workspace.runs.services.runs import list_runs

Live = Callable[[JobStatus], object]


def job_panel(
    actor: Actor, project_id: str, kinds: Sequence[str], live: Live | None = None, quiet: bool = False
) -> bool:
    """Whether a job is running. Any job is shown while it runs, since it holds up the others.

    `live` and the outcome are drawn only for jobs of these kinds. With `quiet`, a success needs no word.
    """
    if (status := job_status(actor, project_id)) is None:
        return False
    job, ours = status.job, status.job.kind in kinds
    if job.state == "running":
        _follow(project_id, live if ours else None)
    elif ours and job.state != "done":
        (st.error if job.state == "failed" else st.info)(plain(job.message))
    elif ours and not quiet:
        _outcome(actor, job)
    return job.state == "running"


def _outcome(actor: Actor, job: Job) -> None:
    """What a job achieved, for as long as that is true."""
    if job.kind == "refresh":  # Its tab says more, and knows if it was discarded.
        return
    run = next((one for one in list_runs(actor, job.project_id) if one.created_at >= job.created_at), None)
    refused = run and any(one["verdict"]["outcome"] != "adopted" for one in run.figures.get("training", ()))
    if run and run.id != open_project(actor, job.project_id).run_id:
        if refused:
            st.info(plain(job.message))
    elif job.kind == "link":
        st.success(plain(summary_in_force(actor, job.project_id)))
    elif not refused:
        st.success(plain(job.message))


@st.fragment(run_every=0.7)
def _follow(project_id: str, live: Live | None) -> None:
    actor = current_actor()
    status = job_status(actor, project_id)
    if status is None or status.job.state != "running":
        st.rerun()
    with st.container(border=True):
        left = f", about {duration(status.seconds_left)} left" if status.seconds_left else ""
        st.progress(status.done, f"**{plain(status.job.title)}** · {plain(status.stage)} · {status.done:.0%}{left}")
        if live:
            live(status)
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Cancel", key="cancel-job"):
                cancel_job(actor, project_id)
                st.rerun()
            st.caption("The work goes on if you close this tab.")
