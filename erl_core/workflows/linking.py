"""One whole run, from records and settings."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import WIDE_K, Settings
from erl_core.domain.sources import STACKED
from erl_core.domain.stages import Compared, Progress, silent, within
from erl_core.domain.threads import one_thread
from erl_core.intake.inputs import make_inputs
from erl_core.intake.settling import settle
from erl_core.linkage.blocking import widening
from erl_core.linkage.estimate import require_memory
from erl_core.linkage.routing.routes import send_to_clerks
from erl_core.linkage.scoring.auto.supervised.surveys import surveyed
from erl_core.linkage.tuning.published import fine_tune
from erl_core.workflows.linker import Linker, inherited, transformers
from erl_core.workflows.tuning import link_fine_tuned
from erl_core.workflows.unifying import Link, unify_records

FEW = 200
"""With so few records in each file, threads cost more than they save."""


def link_records(
    a: Records,
    b: Records | None,
    settings: Settings,
    labels: Labels | None = None,
    *,
    model: Model | None = None,
    earlier: Model | None = None,
    compared: Compared | None = None,
    models_dir: Path | None = None,
    progress: Progress = silent,
) -> Run:
    """Link two files, or one when `b` is None. That one may be the table of many sources.

    A given `model` is applied without fitting. A new model keeps the fine-tuned transformers of an `earlier` one.
    """
    if model is not None:
        model.check_fits("unify" if a.format == STACKED else "dedupe" if b is None else "link", settings)
    if a.format == STACKED:
        labels = labels or Labels.of()
        return send_to_clerks(unify_records(a, settings, labels, model, one_linkage(models_dir), progress), labels)
    if settings.sources:
        raise InputError("The settings are for many sources. Use them with unify.")
    progress("Pairing fields", 0)
    with one_thread() if max(len(a), len(b or a)) <= FEW else nullcontext():
        settings = settle(a, a if b is None else b, settings, None if model is None else model.settings)
        require_memory(a, b, settings)
        inputs = make_inputs(a, a if b is None else b, settings)
        labels = labels or Labels.of()
        if model is not None:
            linker = Linker.of(inputs, settings, transformers(model), models_dir, compared)
            run = linker.link(labels, progress, state=model.state)
        else:
            tuned = {} if earlier is None else inherited(earlier, settings)
            run = _fit(Linker.of(inputs, settings, tuned, models_dir, compared), labels, progress)
            run = surveyed(run, labels)
    return send_to_clerks(run, labels)


def one_linkage(models_dir: Path | None = None) -> Link:
    """How this machine links two of many sources."""
    return lambda a, b, settings, labels, model, progress: link_records(
        a, b, settings, labels, model=model, models_dir=models_dir, progress=progress
    )


def _widened(linker: Linker, run: Run, labels: Labels, progress: Progress) -> Run:
    """The run, or another with more candidates if it shows that they are needed. A refit keeps its candidates."""
    if linker.compared or not widening.may_widen(linker.settings, len(linker.inputs.a), linker.inputs.one_file):
        return run
    place, probability = run.candidates["block_rank"].to_numpy() - 1, run.candidates["probability"].to_numpy()
    if not widening.often_late(*widening.tally(place, probability, linker.method.k)):
        return run
    return replace(linker, settings=linker.settings.but(k=WIDE_K), compared=None).link(labels, progress)


def _fit(linker: Linker, labels: Labels, progress: Progress) -> Run:
    if not linker.settings.neural.fine_tune:
        return _widened(linker, linker.link(labels, progress), labels, within(progress, 0.95, 1))
    if linker.settings.traits.tuning == "gated":
        return link_fine_tuned(linker, labels, progress)
    state = fine_tune(linker.inputs, linker.settings, labels, linker.encoders, within(progress, 0, 0.7))
    return replace(linker.with_tuned(state), compared=None).link(labels, within(progress, 0.7, 1))
