"""The paired fields of two files in standard form: all that the linkage stages see of them."""

import pandas as pd

from erl_core.domain.records import Field, Inputs, Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, Side
from erl_core.intake.headers import require_columns
from erl_core.intake.pairing.synonyms import respelled
from erl_core.intake.settling import as_written, chosen_fields
from erl_core.intake.values.columns import columns_of
from erl_core.intake.values.quantities import related


def make_inputs(a: Records, b: Records, settings: Settings) -> Inputs:
    """The fields of the settings, or the suggested ones when they name none. With one file, pass it twice."""
    pairs = chosen_fields(a, b, settings)
    a, b = as_written(a, b, settings)
    return Inputs(a, b, tuple(make_field(a, b, pair) for pair in pairs), ignored=settings.ignore)


def make_field(a: Records, b: Records, pair: FieldPair) -> Field:
    def side(records: Records, end: Side) -> tuple[pd.Categorical, ...]:
        require_columns(records.name, records.values.columns, getattr(pair, end), "to compare")
        alone, columns = a is b and pair.a == pair.b, columns_of(records, pair, end)
        standard = (
            (column.listed if is_list else column.among_itself if alone else column.standard)(pair.kind_of(end))
            for column, is_list in zip(columns, pair.lists(end), strict=True)
        )
        return tuple(respelled(related(values, pair, end), pair.synonyms or ()).categorical() for values in standard)

    left = side(a, "a")
    return Field(pair, left, left if a is b and pair.a == pair.b else side(b, "b"))
