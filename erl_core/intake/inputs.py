"""The paired fields of two files in standard form: all that the linkage stages see of them."""

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Field, Inputs, Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.intake.headers import require_columns
from erl_core.intake.pairing.matching import common_kind
from erl_core.intake.pairing.suggesting import suggest_fields
from erl_core.intake.pairing.synonyms import respelled
from erl_core.intake.values.columns import column_of


def make_inputs(a: Records, b: Records, settings: Settings) -> Inputs:
    """The fields of the settings, or the suggested ones when they name none. With one file, pass it twice."""
    pairs = settings.fields or suggest_fields(a, b)
    if not pairs:
        raise no_fields(a.name, None if a is b else b.name)
    return Inputs(a, b, tuple(make_field(a, b, pair) for pair in pairs))


def make_field(a: Records, b: Records, pair: FieldPair) -> Field:
    def side(records: Records, names: tuple[str, ...]) -> tuple[pd.Categorical, ...]:
        require_columns(records.name, records.values.columns, names, "to compare")
        columns = [column_of(records, *names)] if pair.combine == "join" else [column_of(records, n) for n in names]
        # A column that is compared with itself agrees as often whichever way its dates are read.
        alone = a is b and pair.a == pair.b
        standard = ((column.guessed if alone else column.standard)(pair.kind) for column in columns)
        return tuple(respelled(values, pair.synonyms or ()).categorical() for values in standard)

    left = side(a, pair.a)
    return Field(pair, left, left if a is b and pair.a == pair.b else side(b, pair.b))


def comparable(a: Records, b: Records, a_column: str, b_column: str) -> tuple[pd.Categorical, pd.Categorical, Kind]:
    """Any column of A and any of B in the standard form of the kind that they share, for rules and constraints."""
    for records, name in ((a, a_column), (b, b_column)):
        require_columns(records.name, records.values.columns, [name], "for a rule or constraint")
    left, right = column_of(a, a_column), column_of(b, b_column)
    kind = common_kind(left.kind, right.kind)
    return left.standard(kind).categorical(), right.standard(kind).categorical(), kind


def no_fields(a: str, b: str | None) -> InputError:
    cure = "on the Data screen, or as [[fields]] in a settings file"
    if b is None:
        return InputError(f"{a} has no column that could show duplicates. Choose the fields to compare {cure}.")
    return InputError(
        f"{a} and {b} have no field in common: no column of one looks like a column of the other. "
        f"Check that they are the right files, or pair the columns yourself {cure}."
    )
