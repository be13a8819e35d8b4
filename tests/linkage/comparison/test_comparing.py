"""What each kind of field makes of two values."""

import numpy as np
import pandas as pd
import pytest

from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.stages import Pairs
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.scoring.auto.method import field_comparer


def compared(a, b, *fields, **settings):
    """The outcomes of each row of `a` beside the same row of `b`."""
    settings = Settings(fields=fields, **settings)
    a, b = (load_records(pd.DataFrame(table).assign(filler="x")) for table in (a, b))
    rows = np.arange(len(a))
    return field_comparer(settings).compare(make_inputs(a, b, settings), Pairs(rows, rows))


def level(kind, a, b, **settings):
    return Level(compared({"v": [a]}, {"v": [b]}, FieldPair(a="v", b="v", kind=kind), **settings)["v: level"][0])


@pytest.mark.parametrize(
    ("kind", "a", "b", "expected"),
    [
        ("name", "José", "JOSE ", Level.EXACT),
        ("name", "martha", "marhta", Level.ONE_EDIT),
        ("name", "william", "bill", Level.VARIANT),
        ("name", "ann lee", "lee ann", Level.VARIANT),
        ("name", "schneider", "shnieder", Level.CLOSE),
        ("name", "j", "james", Level.PARTIAL),
        ("name", "olga", "james", Level.DIFFERENT),
        ("name", "Наталья", "Наталия", Level.ONE_EDIT),
        ("name", "", "", Level.BLANK),
        ("name", "unknown", "unknown", Level.BLANK),
        ("date", "1984-03-07", "7 March 1984", Level.EXACT),
        ("date", "1984-03-07", "1984-07-03", Level.VARIANT),
        ("date", "1984-03-07", "1984", Level.PARTIAL),
        ("date", "1984-03-07", "1961-11-22", Level.DIFFERENT),
        ("code", "PS-LX 350", "pslx350", Level.EXACT),
        ("code", "SW1A 1AA", "SW1A", Level.PARTIAL),
        ("phone", "+44 20 7946 0018", "020 7946 0018", Level.EXACT),
        ("email", "ann.lee@example.org", "annlee+shop@example.com", Level.VARIANT),
        ("number", "1,250.00", "1250", Level.EXACT),
        ("number", "98", "104", Level.CLOSE),
        ("address", "12 Mill Lane", "Mill Lane 12", Level.VARIANT),
        ("text", "Olive oil 0.5 l", "olive oil 500 ml", Level.EXACT),
    ],
)
def test_two_values_agree_at_the_same_level_in_either_order(kind, a, b, expected):
    assert level(kind, a, b) == level(kind, b, a) == expected


def test_the_analysts_nicknames_replace_the_built_in_ones():
    own = (("Aleksandr", "Sasha"),)
    assert level("name", "aleksandr", "sasha", nicknames=own) == Level.VARIANT
    assert level("name", "william", "bill", nicknames=own) < Level.VARIANT


def test_swapped_names_are_compared_crosswise():
    fields = [FieldPair(a=name, b=name, kind="name") for name in ("first", "last")]
    outcomes = compared({"first": ["ingrid"], "last": ["okafor"]}, {"first": ["okafor"], "last": ["ingrid"]}, *fields)
    assert outcomes.loc[0, ["names: swapped", "first: level", "last: level"]].tolist() == [1, Level.EXACT, Level.EXACT]


def test_of_several_columns_the_best_agreement_counts():
    field = FieldPair(a="surname", b=("surname", "maiden"), combine="any", kind="name")
    outcomes = compared({"surname": ["okafor", "lind"]}, {"surname": ["berg", "lind"], "maiden": ["okafor", ""]}, field)
    assert outcomes[f"{field.name}: level"].tolist() == [Level.EXACT, Level.EXACT]


def test_a_rare_value_has_a_lower_chance_than_a_common_one():
    table = {"v": ["smith"] * 9 + ["okafor"]}
    chance = np.exp(compared(table, table, FieldPair(a="v", b="v", kind="name"))["v: log frequency"])
    # Of the 20 values, 16 beside the pair's own are "smith" and none is "okafor". Each count is raised by 0.3.
    assert chance[[0, 9]].tolist() == pytest.approx([16.3 / 20, 0.3 / 20])


def test_a_model_number_is_found_however_it_is_punctuated():
    a, b = {"v": ["Sony turntable PS-LX350H"] * 2}, {"v": ["sony pslx 350h belt drive", "sony stereo turntable"]}
    assert compared(a, b, FieldPair(a="v", b="v"))["v: code of A in B"].tolist() == [1, 0]
