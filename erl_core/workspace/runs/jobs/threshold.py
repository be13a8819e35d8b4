"""The job that cuts a run's scores at another threshold."""

from dataclasses import replace

from erl_core.domain.stages import Progress
from erl_core.linkage.deciding.few_links import few_links
from erl_core.linkage.deciding.resolving import rethreshold
from erl_core.model.run_files import read_compared, read_run, write_run
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.runs.jobs.options import ThresholdOptions


def work(task: Task, progress: Progress) -> None:
    options = task.given(ThresholdOptions)
    progress("Deciding", 0)
    folder = task.run_folder(options.run)
    run = rethreshold(read_run(folder), options.threshold)
    if not run.settings.sources:
        linked = int((run.cases["b_id"] != "").sum())
        run = replace(run, notes=(*few_links(linked, options.names, options.sizes), *run.notes))
    progress("Saving", 0.6)
    write_run(replace(run, compared=read_compared(folder)), task.folder / "run", folder)
