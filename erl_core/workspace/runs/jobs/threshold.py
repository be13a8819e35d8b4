"""The job that cuts a run's scores at another threshold."""

from dataclasses import replace

from erl_core.domain.stages import Progress
from erl_core.linkage.deciding.resolving import at_threshold
from erl_core.model.run_files import read_compared, read_run, write_run
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.runs.jobs.options import ThresholdOptions


def work(task: Task, progress: Progress) -> None:
    options = task.given(ThresholdOptions)
    progress("Deciding", 0)
    folder = task.run_folder(options.run)
    run = at_threshold(read_run(folder), options.threshold, options.names, options.sizes)
    progress("Saving", 0.6)
    write_run(replace(run, compared=read_compared(folder)), task.folder / "run", folder)
