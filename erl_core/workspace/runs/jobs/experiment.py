"""The job that compares methods."""

from erl_core.domain.stages import Progress
from erl_core.workflows.experiments.running import run_experiment
from erl_core.workflows.experiments.trials import Bench
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.runs.jobs.options import ExperimentOptions


def work(task: Task, progress: Progress) -> None:
    """Finished trials go to the project's cache, where they outlive a job that is stopped."""
    progress("Reading the records", 0)
    cache, own = task.project_folder / "cache", task.labels("own")
    bench = Bench(*task.records(), task.labels(), task.settings, cache / "trials", cache, own)
    plan = task.given(ExperimentOptions).plan
    tables = run_experiment(bench, plan, progress)
    if plan.as_run:
        tables["methods"]["labels_as_run"] = len(own)
    (task.folder / "tables").mkdir()
    for name, table in tables.items():
        table.to_parquet(task.folder / "tables" / f"{name}.parquet")
