"""The job that makes a run."""

from erl_core.domain.settings import Settings
from erl_core.domain.stages import Progress, within
from erl_core.intake.pairing import suggest_fields
from erl_core.jobs.task import Task
from erl_core.linkage.run_files import read_compared, write_run
from erl_core.linkage.saving import load_model
from erl_core.workflows.linking import link_records


def work(task: Task, progress: Progress) -> None:
    """Options: `model_of` names a run whose model is applied, and `pairs_of` one that was made on the same files."""
    progress("Reading the records", 0)
    a, b = task.records()
    runs, model_of, pairs_of = task.project_folder / "runs", task.options["model_of"], task.options["pairs_of"]
    settings = task.settings.but(fields=task.settings.fields or suggest_fields(a, b))
    compared = None
    if pairs_of:
        earlier = Settings.from_toml((runs / pairs_of / "model" / "settings.toml").read_text(encoding="utf-8"))
        if _same_pairs(earlier, settings) and (pairs_of == model_of or not _pairs_depend_on_labels(settings)):
            compared = read_compared(runs / pairs_of)
    run = link_records(
        a,
        None if b is a else b,
        settings,
        task.labels(),
        model=load_model(runs / model_of / "model") if model_of else None,
        compared=compared,
        models_dir=task.project_folder / "cache",
        progress=within(progress, 0.03, 0.95),
    )
    progress("Saving", 0.95)
    write_run(run, task.folder / "run")


def _same_pairs(earlier: Settings, settings: Settings) -> bool:
    """Whether the two differ only in what happens after the candidates are compared."""
    later = {"threshold", "resolve", "routing", "merge"}
    return earlier.model_dump(exclude=later) == settings.model_dump(exclude=later)


def _pairs_depend_on_labels(settings: Settings) -> bool:
    return settings.neural.fine_tune or settings.blocking.scheme == "I"
