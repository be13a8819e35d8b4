"""The job that links new versions of the files as the run in force linked the old ones."""

from dataclasses import replace

from erl_core.domain.stages import Progress, within
from erl_core.intake.record_files import read_records
from erl_core.jobs.task import Task
from erl_core.linkage.reopening import deltas, still_to_ask
from erl_core.linkage.run_files import read_run, write_run
from erl_core.workflows.linking import link_records


def work(task: Task, progress: Progress) -> None:
    """Options: `run`, the run in force; `versions`, its files; and `ids_follow`, whether ids mean what they did."""
    progress("Reading the records", 0)
    a, b = task.records()
    previous = read_run(task.project_folder / "runs" / task.options["run"])
    run = link_records(
        a,
        None if b is a else b,
        task.settings,
        task.labels(),
        model=previous.model,
        models_dir=task.project_folder / "cache",
        progress=within(progress, 0.03, 0.85),
    )
    if task.options["ids_follow"]:
        progress("Comparing the versions", 0.85)
        loaded = {task.a_version: a, task.b_version: b}
        loaded |= {
            key: read_records(task.project_folder / "versions" / key) for key in {*task.options["versions"]} - {*loaded}
        }
        old_a, old_b = (loaded[key] for key in task.options["versions"])
        changes = deltas((old_a, old_b), (a, b), run.settings)
        for side, delta in zip("ab", changes, strict=True):
            delta.write(task.folder / f"delta_{side}.parquet")
        cases = run.cases.assign(review=still_to_ask(run, previous.cases, *changes))
        # The model is the same, so error rates must still leave out the records that it learned from.
        run = replace(run, cases=cases, learned_from=previous.learned_from)
    progress("Saving", 0.95)
    write_run(run, task.folder / "run")
