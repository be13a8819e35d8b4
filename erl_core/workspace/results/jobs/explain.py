"""The weights of one pair's fields, worked out apart from the server because they need a transformer."""

from erl_core.domain.stages import Progress
from erl_core.intake.inputs import make_inputs
from erl_core.model.saving import load_model
from erl_core.workflows.explaining import field_weights
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.results.jobs.options import ExplainOptions


def work(task: Task, progress: Progress) -> None:
    options = task.given(ExplainOptions)
    model = load_model(task.run_folder(options.run) / "model")
    inputs = make_inputs(*task.records(), task.settings)
    weights = field_weights(inputs, model, options.rows, task.project_folder / "cache")
    weights.to_parquet(task.folder / "weights.parquet")
