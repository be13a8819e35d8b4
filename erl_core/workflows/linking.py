"""One whole run, from records and settings."""

from pathlib import Path

from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Progress, silent
from erl_core.intake.inputs import make_inputs
from erl_core.linkage.methods import method_for
from erl_core.linkage.pipeline import link
from erl_core.linkage.routing import send_to_clerks
from erl_core.neural.encoders import load_encoders


def link_records(
    a: Records,
    b: Records | None,
    settings: Settings,
    labels: Labels | None = None,
    *,
    model: Model | None = None,
    compared: Compared | None = None,
    models_dir: Path | None = None,
    progress: Progress = silent,
) -> Run:
    """Link two files, or one when `b` is None. A given model is applied without fitting."""
    progress("Pairing fields", 0)
    inputs = make_inputs(a, a if b is None else b, settings)
    settings = settings.but(fields=tuple(field.pair for field in inputs.fields))
    labels = labels or Labels.of()
    state = None if model is None else model.state
    method = method_for(settings, load_encoders(settings.neural, models_dir).tuned(state or {}))
    run = link(inputs, settings, method, labels, state=state, compared=compared, progress=progress)
    return send_to_clerks(run, labels)
