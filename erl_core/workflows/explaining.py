"""From a saved model to what each field of a pair counts for."""

from pathlib import Path

import pandas as pd

from erl_core.domain.records import Inputs
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.linkage.methods import method_for
from erl_core.linkage.scoring.explain import explain
from erl_core.workflows.linker import Linker, transformers


def field_weights(inputs: Inputs, model: Model, rows: tuple[int, int], models_dir: Path | None = None) -> pd.DataFrame:
    """Columns field, outcome and weight, for the records at these rows of A and B."""
    encoders = Linker.of(inputs, model.settings, transformers(model), models_dir).encoders
    return explain(inputs, method_for(model.settings, encoders, model.state), model.state, *rows)


def compares_by_transformer(settings: Settings) -> bool:
    return settings.traits.compares_by_transformer or any(field.embed for field in settings.fields)
