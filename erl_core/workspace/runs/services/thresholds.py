"""Moving the threshold of the run in force."""

from datetime import UTC, datetime

from erl_core.domain.errors import InputError
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.projects import change_settings
from erl_core.workspace.core.store.runs import get_run, run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.results.store.results import linked_records
from erl_core.workspace.runs.services.runs import commit_run


@allow(Role.ANALYST)
def start_threshold(actor: Actor, project_id: str, threshold: float) -> Job:
    """Make a run with the same scores and this threshold, which later runs keep."""
    if not 0 <= threshold <= 1:
        raise InputError("A threshold is a probability. Choose one from 0 to 1.")
    options = {"run": run_in_force(actor.ws, project_id).id, "threshold": threshold}
    return start_job(actor, project_id, THRESHOLD, "Moving the threshold", options=options)


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    before = get_run(ws, job.project_id, task.options["run"])
    run = commit_run(
        ws,
        job.project_id,
        task.folder / "run",
        a_version=before.a_version,
        b_version=before.b_version,
        reason="threshold",
        seconds=(datetime.now(UTC) - job.created_at).total_seconds(),
        user=job.created_by,
    )
    change_settings(ws, job.project_id, threshold=run.threshold)
    gain = linked_records(ws, final_of(ws, run)) - linked_records(ws, final_of(ws, before))
    change = f"{abs(gain):,} {'more' if gain > 0 else 'fewer'}" if gain else "the same number of"
    records = "record" if abs(gain) == 1 else "records"
    return f"Run {run.number} uses the threshold {run.threshold:.2f}. It links {change} {records}."


THRESHOLD = JobKind("threshold", "erl_core.workspace.runs.jobs.threshold", _commit)
