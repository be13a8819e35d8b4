"""The job that draws an audit's cases and finds the records to show for each."""

import numpy as np
import pandas as pd

from erl_core.domain.stages import Progress, within
from erl_core.evaluation.audit import design
from erl_core.evaluation.audit.findings import links_of
from erl_core.evaluation.audit.slips import RECHECKED
from erl_core.evaluation.breakdowns import groups_of
from erl_core.evaluation.rates import among
from erl_core.intake.inputs import make_inputs
from erl_core.model.run_files import read_run
from erl_core.workflows.auditing import audit_cards
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.quality.jobs.options import AuditOptions


def work(task: Task, progress: Progress) -> None:
    """The labels "links" hold the links that labels made, and as complete the records whose decision they changed."""
    options, by_labels = task.given(AuditOptions), task.labels("links")
    progress("Drawing the sample", 0)
    run, (a, b) = read_run(task.run_folder(options.run)), task.records()
    if options.order:
        order = pd.read_parquet(task.project_folder / "audits" / options.order)
    else:
        order = design.draw(design.stratify(design.population(run.cases)), options.seed)
    inside = None
    if options.column:
        inside = np.asarray(groups_of(a.values[options.column]) == options.group)[order["row"]]
        order = design.split(order, inside)
    sample = design.sample(order, options.size, options.taken, inside)
    rows = sample["row"].to_numpy()[len(options.taken) :]
    cards = audit_cards(make_inputs(a, b, run.settings), run, rows, by_labels.matches, within(progress, 0.1, 1))
    ids, drawn = run.cases["a_id"], np.random.default_rng([options.seed, len(sample)]).random(len(rows)) < RECHECKED
    tables = {
        "order": order[["row", "stratum", "need", "position"]],
        "sample": sample.assign(a_id=ids.array[sample["row"].to_numpy()]),
        "cards": cards,
        "links": links_of(run.cases, rows),
        # Where labels overrule the run, any answer differs from one of the two.
        "checks": pd.DataFrame({"a_id": ids.array[rows], "anyway": drawn | among(ids.iloc[rows], by_labels.complete)}),
    }
    for name, table in tables.items():
        table.to_parquet(task.folder / f"{name}.parquet", index=False)
