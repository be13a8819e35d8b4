"""The job that cuts a run's scores at another threshold."""

from dataclasses import replace

from erl_core.domain.stages import Progress
from erl_core.linkage.deciding.resolving import rethreshold
from erl_core.model.run_files import read_compared, read_run, write_run
from erl_core.workspace.core.jobs.task import Task


def work(task: Task, progress: Progress) -> None:
    """Options: `run`, the id of the run, and `threshold`."""
    progress("Deciding", 0)
    folder = task.project_folder / "runs" / task.options["run"]
    run = rethreshold(read_run(folder), task.options["threshold"])
    progress("Saving", 0.6)
    write_run(replace(run, compared=read_compared(folder)), task.folder / "run", folder)
