"""Moving the threshold of the run in force."""

from erl_core.domain.changes import Change
from erl_core.domain.errors import InputError
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.sources import files_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.results.store.results import linked_records
from erl_core.workspace.runs.jobs.options import ThresholdOptions
from erl_core.workspace.runs.services.drafts import propose, store_job_run


@allow(Role.ANALYST)
def start_threshold(actor: Actor, project_id: str, threshold: float) -> Job:
    """Make a run with the same scores and this threshold, which later runs keep."""
    if not 0 <= threshold <= 1:
        raise InputError("A threshold is a probability. Choose one from 0 to 1.")
    run = run_in_force(actor.ws, project_id)
    names, sizes = zip(*((file.name, file.size) for file in files_of(actor.ws, run).values()), strict=True)
    options = ThresholdOptions(run=run.id, threshold=threshold, names=names, sizes=sizes)
    # The slider has shown what would change.
    change = Change(reason="threshold", settings=("threshold",), waits="never")
    return start_job(actor, project_id, THRESHOLD, "Moving the threshold", on=run, options=options, change=change)


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    before, (run, change) = run_in_force(ws, job.project_id), store_job_run(ws, job, task)
    propose(ws, run, change)
    gain = linked_records(ws, final_of(ws, run)) - linked_records(ws, final_of(ws, before))
    more = f"{abs(gain):,} {'more' if gain > 0 else 'fewer'}" if gain else "the same number of"
    records = "record" if abs(gain) == 1 else "records"
    return f"Run {run.number} uses the threshold {run.threshold:.2f}. It links {more} {records}."


THRESHOLD = JobKind("threshold", "erl_core.workspace.runs.jobs.threshold", _commit)
