"""The job that works out a quick check's finding. It makes no run."""

from erl_core.domain.stages import Progress, within
from erl_core.intake.inputs import make_inputs
from erl_core.model.run_files import read_compared, read_run
from erl_core.workflows.linker import Linker, transformers
from erl_core.workflows.teaching import finding, offer_for
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.runs.jobs.options import CheckOptions


def work(task: Task, progress: Progress) -> None:
    options = task.given(CheckOptions)
    progress("Reading the records", 0)
    folder = task.run_folder(options.run)
    before, labels = read_run(folder), task.labels()
    inputs, cache = make_inputs(*task.records(), before.settings), task.project_folder / "cache"
    linker = Linker.of(inputs, before.settings, transformers(before.model), cache, read_compared(folder))
    after = linker.link(labels, within(progress, 0.1, 0.6))
    progress("Checking the fields", 0.6)
    found = finding(before, after, labels, options.asked, offer_for(linker, after, labels))
    (task.folder / "finding.json").write_text(found.model_dump_json(), encoding="utf-8")
