"""The job that lays a run's file B out for lookups."""

import shutil
from contextlib import suppress
from dataclasses import replace

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.results import Model
from erl_core.domain.stages import Progress
from erl_core.model.saving import load_model
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.runs.jobs.index_files import index_folder, indexes_of
from erl_core.workspace.runs.jobs.options import OnRun
from erl_core.workspace.runs.jobs.withholding import withheld, without

KEPT = 3
"""The newest indexes stay: those of the run in force, of one that waits, and of one to go back to."""


def work(task: Task, progress: Progress) -> None:
    """Options: `run`."""
    _build(task, *task.records(), load_model(task.run_folder(task.given(OnRun).run) / "model"))


def index_ahead(task: Task, a: Records, b: Records, model: Model) -> None:
    """Where a project is used for lookups, they need not wait when a new run comes into force."""
    if indexes_of(task.project_folder).exists():
        with suppress(InputError):
            _build(task, a, b, model)


def _build(task: Task, a: Records, b: Records, model: Model) -> None:
    from erl_core.engines.lookup.indexing import Known
    from erl_core.workflows.lookup.saving import save_index
    from erl_core.workflows.lookup.sources import index_run

    home = indexes_of(task.project_folder)
    for matchable in task.matchable:
        left_out = withheld(model.settings, a is b, matchable)
        target = index_folder(task.project_folder, (task.a_version, task.b_version), model.settings, left_out)
        if target.exists():
            continue
        shown = without(b, left_out) if left_out else b
        indexed = index_run(shown if a is b else a, shown, model)
        if left_out:  # Labels belong to the records as they really are.
            indexed = replace(indexed, known=Known.of(a, indexed.known.names))
        save_index(indexed, draft := task.folder / target.name)
        for folder in (home.parent, home):  # A deleted project's folder must not come back.
            folder.mkdir(exist_ok=True)
        with suppress(OSError):  # Another job may have made it meanwhile.
            draft.replace(target)
    newest = sorted(home.iterdir(), key=lambda folder: folder.stat().st_mtime, reverse=True)
    kept = list(dict.fromkeys(folder.stem for folder in newest))[:KEPT]
    for old in (folder for folder in newest if folder.stem not in kept):
        shutil.rmtree(old, ignore_errors=True)
