"""The job that draws an audit's cases and finds the records to show for each."""

import pandas as pd

from erl_core.domain.stages import Progress, within
from erl_core.intake.inputs import make_inputs
from erl_core.jobs.task import Task
from erl_core.linkage.run_files import read_run
from erl_core.quality.audit import design
from erl_core.workflows.auditing import audit_cards


def work(task: Task, progress: Progress) -> None:
    """Options: the `run`; the new `size`; and a `seed`, or else the `audit` to enlarge and its size `so_far`."""
    options = task.options
    progress("Drawing the sample", 0)
    run = read_run(task.project_folder / "runs" / options["run"])
    if options["audit"]:
        order = pd.read_parquet(task.project_folder / "audits" / f"{options['audit']}.parquet")
    else:
        order = design.draw(design.stratify(design.population(run.cases)), options["seed"])
        order[["row", "stratum", "need", "position"]].to_parquet(task.folder / "order.parquet", index=False)
    sample = design.sample(order, options["size"])
    sample = sample.assign(a_id=run.cases["a_id"].array[sample["row"].to_numpy()])
    inputs = make_inputs(*task.records(), run.settings)
    rows = sample["row"].to_numpy()[options["so_far"] :]
    cards = audit_cards(inputs, run, rows, task.labels("links").matches, within(progress, 0.1, 1))
    sample[options["so_far"] :].to_parquet(task.folder / "sample.parquet", index=False)
    cards.to_parquet(task.folder / "cards.parquet", index=False)
