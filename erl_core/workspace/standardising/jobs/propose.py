"""Standards for the values of a column that have none yet."""

import pandas as pd

from erl_core.domain.stages import Progress
from erl_core.workflows.standardising.proposing import standardise_column
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.standardising.jobs.options import Proposing


def work(task: Task, progress: Progress) -> None:
    given = task.given(Proposing)
    earlier = pd.DataFrame(given.known, columns=["value", "rows", "standard"]) if given.known else None
    table = standardise_column(task.records()[0], given.column, earlier, progress).table
    table.assign(new=earlier is not None).to_parquet(task.folder / "mapping.parquet")
