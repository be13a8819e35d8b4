"""From a saved model to what each field of a pair counts for."""

from pathlib import Path

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Inputs, Records
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.sources import SOURCE, Between
from erl_core.intake.inputs import make_inputs
from erl_core.intake.stacking import taken_out
from erl_core.linkage.scoring.explain import explain
from erl_core.model.readers import method_for
from erl_core.workflows.linker import Linker, transformers
from erl_core.workflows.source_linkages import pool_of
from erl_core.workflows.unifying import models_of


def field_weights(inputs: Inputs, model: Model, rows: tuple[int, int], models_dir: Path | None = None) -> pd.DataFrame:
    """Columns field, outcome and weight, for the records at these rows of A and B."""
    if model.settings.sources:
        inputs, model, rows = _of_linkage(inputs.a, model, rows)
    encoders = Linker.of(inputs, model.settings, transformers(model), models_dir).encoders
    return explain(inputs, method_for(model.settings, encoders, model.state), model.state, *rows)


def _of_linkage(stacked: Records, model: Model, rows: tuple[int, int]) -> tuple[Inputs, Model, tuple[int, int]]:
    """Among many sources, a pair is judged by the linkage of its own two, or of their pool."""
    models, members = models_of(model), {member.name: member for member in model.settings.sources or ()}
    first, second = stacked.values[SOURCE].iloc[list(rows)]
    if second in (pool := pool_of(first, models, members)):
        pooled, records = taken_out(stacked, *(members[name] for name in pool))
        own, (x, y) = models[Between(first, first)], pooled.searchsorted(rows).tolist()
        return make_inputs(records, records, own.settings), own, (x, y)
    for ends in (rows, rows[::-1]):
        if (between := Between(*stacked.values[SOURCE].iloc[list(ends)])) in models:
            taken = {name: taken_out(stacked, members[name]) for name in between}
            (a_rows, a), (b_rows, b) = taken[between.a], taken[between.b]
            places = int(a_rows.searchsorted(ends[0])), int(b_rows.searchsorted(ends[1]))
            return make_inputs(a, b, models[between].settings), models[between], places
    raise InputError("These two were never compared: their source has no duplicates, or they share no field.")


def compares_by_transformer(settings: Settings) -> bool:
    return settings.traits.compares_by_transformer or any(field.embed for field in settings.fields)
