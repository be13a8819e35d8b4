"""The job that makes a run."""

from dataclasses import replace

from erl_core.domain.settings import Settings
from erl_core.domain.stages import Progress, within
from erl_core.intake.settling import settle
from erl_core.model.run_files import read_compared, read_learned_from, write_run
from erl_core.model.saving import load_model
from erl_core.workflows.linking import link_records
from erl_core.workflows.teaching import studied
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.runs.jobs.indexing import index_ahead
from erl_core.workspace.runs.jobs.options import LinkOptions


def work(task: Task, progress: Progress) -> None:
    options = task.given(LinkOptions)
    progress("Reading the records", 0)
    a, b = task.records()
    folder = task.run_folder(options.earlier or "")
    earlier = load_model(folder / "model") if options.earlier else None
    keep_model, compared = options.keep_model, None
    on_these_files = earlier if options.same_files else None
    settings = settle(a, b, task.settings, earlier.settings if earlier and keep_model else None)
    pairs_hold = keep_model or not _pairs_depend_on_labels(settings)
    if on_these_files and pairs_hold and _same_pairs(on_these_files.settings, settings):
        compared = read_compared(folder)
    labels, cache, usual = task.labels(), task.project_folder / "cache", settings.routing
    clerks = usual.clerks if options.at_least is None else usual.clerks.but(at_least=options.at_least)
    run = link_records(
        a,
        None if b is a else b,
        settings.but(routing=usual.but(clerks=clerks)),
        labels,
        model=earlier if keep_model else None,
        earlier=earlier,
        compared=compared,
        models_dir=cache,
        progress=within(progress, 0.03, 0.9),
    )
    run = replace(run, model=replace(run.model, settings=run.settings.but(routing=usual)))
    if len(labels) and not keep_model:
        progress("Studying the labels", 0.9)
        run = replace(run, figures=run.figures | studied(a, b, run, labels, cache))
    progress("Saving", 0.95)
    index_ahead(task, a, b, run.model)
    if earlier and (keep_model or "transformers" in run.figures):
        # What is carried over has seen the earlier labels, so error rates must go on leaving them out.
        run = replace(run, learned_from=run.learned_from.union(read_learned_from(folder)))
    figures = run.figures | {"follows": options.earlier}
    write_run(replace(run, figures=figures), task.folder / "run", folder if run.compared is compared else None)


def _same_pairs(earlier: Settings, settings: Settings) -> bool:
    """Whether the two differ only in what happens after the candidates are compared."""
    later = {"threshold", "resolve", "routing", "merge"}
    return earlier.model_dump(exclude=later) == settings.model_dump(exclude=later)


def _pairs_depend_on_labels(settings: Settings) -> bool:
    return settings.neural.fine_tune or settings.blocking.scheme == "I"
