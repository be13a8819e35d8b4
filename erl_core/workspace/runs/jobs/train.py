"""The job that fine-tunes a transformer and makes the challenger's run, whatever the gate's verdict."""

from dataclasses import replace

from erl_core.domain.stages import Progress, within
from erl_core.intake.inputs import make_inputs
from erl_core.linkage.routing.routes import send_to_clerks
from erl_core.model.run_files import read_compared, read_learned_from, write_run
from erl_core.model.saving import load_model
from erl_core.neural.encoders import load_encoders
from erl_core.workflows.linker import Linker, transformers
from erl_core.workflows.tuning import challenge
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.runs.jobs.options import TrainOptions


def work(task: Task, progress: Progress) -> None:
    options = task.given(TrainOptions)
    progress("Reading the records", 0)
    folder, cache = task.run_folder(options.run), task.project_folder / "cache"
    model, labels, neural = load_model(folder / "model"), task.labels(), task.settings.neural
    inputs = make_inputs(*task.records(), model.settings)
    incumbent = Linker.of(inputs, model.settings, transformers(model), cache, read_compared(folder))
    pretrained = load_encoders(neural, cache)
    contest = challenge(incumbent, options.role, neural, pretrained, labels, within(progress, 0.02, 0.85))
    run = send_to_clerks(contest.challenger.link(labels, within(progress, 0.85, 0.98)), labels)
    progress("Saving", 0.98)
    figures = run.figures | {"training": [contest.training], "follows": options.run}
    learned_from = run.learned_from.union(read_learned_from(folder))
    write_run(replace(run, figures=figures, learned_from=learned_from), task.folder / "run")
