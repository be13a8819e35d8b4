"""The job that links new versions of the files as the run in force linked the old ones."""

from dataclasses import replace

from erl_core.domain.stages import Progress, within
from erl_core.entities.reopening import still_to_ask
from erl_core.linkage.routing.routes import send_to_clerks
from erl_core.model.run_files import read_run, write_run
from erl_core.workflows.comparing_versions import deltas
from erl_core.workflows.linking import link_records
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.runs.jobs.indexing import index_ahead
from erl_core.workspace.runs.jobs.options import RefreshOptions


def work(task: Task, progress: Progress) -> None:
    options = task.given(RefreshOptions)
    progress("Reading the records", 0)
    (a, b), labels, routing = task.records(), task.labels(), task.settings.routing
    previous = read_run(task.run_folder(options.run))
    # Routing tops a short queue up with easy cases. Those are added afterwards, so that they can be told apart.
    run = link_records(
        a,
        None if b is a else b,
        task.settings.but(routing=routing.but(clerks=routing.clerks.but(at_least=0))),
        labels,
        model=previous.model,
        models_dir=task.project_folder / "cache",
        progress=within(progress, 0.03, 0.85),
    )
    doubtful = run.cases.loc[run.cases["review"], "a_id"]
    run = send_to_clerks(replace(run, model=replace(run.model, settings=run.settings.but(routing=routing))), labels)
    if options.compare_with:
        progress("Comparing the versions", 0.85)
        changes, *_ = (
            deltas(task.project_folder, earlier, (task.a_version, task.b_version), run.settings)
            for earlier in options.compare_with
        )
        unfinished = previous.cases["review"] & previous.cases["a_id"].isin(doubtful)
        review = still_to_ask(run, previous.cases.assign(review=unfinished), *changes)
        # The model is the same, so error rates must still leave out the records that it learned from.
        run = replace(run, cases=run.cases.assign(review=review), learned_from=previous.learned_from)
    progress("Saving", 0.95)
    index_ahead(task, a, b, run.model)
    write_run(run, task.folder / "run")
