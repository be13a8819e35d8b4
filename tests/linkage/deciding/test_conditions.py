"""Conditions on how far apart two values are, and on a column against a constant."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from erl_core import InputError
from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.settings.rules import Condition, Rule
from erl_core.domain.stages import Pairs
from erl_core.intake.conditions import check_condition
from erl_core.intake.records import load_records
from erl_core.linkage.deciding import rules


def files(a, b):
    tables = (cells if isinstance(cells, dict) else {"x": cells} for cells in (a, b))
    return Inputs(*(load_records(pd.DataFrame(table).reset_index(names="id")) for table in tables), ())


def held(left, right, **condition):
    """For each row, whether the condition holds between that row of A and of B, as 1 or 0."""
    inputs = files(left, right)
    rows = np.arange(len(inputs.a))
    return "".join(str(int(one)) for one in rules.holds(inputs, [Condition(**condition)], Pairs(rows, rows)))


@pytest.mark.parametrize(
    ("a", "b", "op", "amount", "unit", "expected"),
    [
        (["1950-03-07"] * 5, ["1965-03-07", "1965-03-08", "1935-03-06", "1965", ""], ">", 15, "years", "01100"),
        (["1950", "1950", "n/a"], ["1951-12-31", "1952", "1950"], "<=", 1, "years", "100"),
        (["2024-01-31"] * 2, ["2024-02-29", "2024-03-01"], ">", 1, "months", "01"),
        (["28/02/2024"] * 3, ["2024-03-01", "2024-03-02", "1999"], ">", 2, "days", "011"),
        (["2024-03-07 23:58:00Z"] * 2, ["2024-03-08 01:02+01:00", "2024-03-08 01:02Z"], "<", 5, "minutes", "10"),
        (["$0.30", "1,200.00", "5"], ["0.1", "1199", ""], "<=", 0.2, None, "100"),
        (["1", ""], ["3", "3"], "!=", 1, None, "10"),
    ],
)
def test_a_difference_is_tested_against_an_amount(a, b, op, amount, unit, expected):
    assert held(a, b, a="x", b="x", op=op, apart=amount, unit=unit) == expected


def test_a_distance_is_measured_between_one_column_and_two():
    # A thousandth of a degree of latitude is 111 m. At 60° north, one of longitude is half of that.
    a = {"lat": ["60"] * 5, "lon": ["10"] * 5}
    b = ["60.004, 10", "60.005, 10", "60, 10.008", "60, 10.01", "0, 0"]
    assert held(a, b, a=("lat", "lon"), b="x", op=">", apart=0.5, unit="km") == "01010"


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(
    some.lists(some.tuples(*[some.dates(dt.date(1901, 1, 1), dt.date(2030, 1, 1))] * 2), min_size=1),
    some.integers(0, 99),
)
def test_years_apart_are_counted_as_birthdays_are(dates, years):
    expected = "".join(
        str(int((y.year - years, y.month, y.day) >= (x.year, x.month, x.day))) for x, y in map(sorted, dates)
    )
    a, b = ([*map(str, side)] for side in zip(*dates, strict=True))
    assert held(a, b, a="x", b="x", op=">=", apart=years, unit="years") == expected


@pytest.mark.parametrize(
    ("cells", "op", "value", "expected"),
    [
        (["Deceased", " DECEASED", "alive", ""], "=", "deceased", "1100"),
        (["Deceased", "alive", "unknown"], "!=", "deceased", "010"),
        (["9", "10", "100", "12a", ""], ">", 9.5, "01100"),
        (["25/12/1949", "25/12/1950", "13/01/1951"], "<=", 1950, "110"),
        (["25/12/1949", "25/12/1950", "1950"], "<", dt.date(1950, 6, 1), "100"),
    ],
)
@pytest.mark.parametrize("side", "ab")
def test_a_column_is_tested_against_a_constant(cells, op, value, expected, side):
    both = (cells, ["x"] * len(cells))[:: 1 if side == "a" else -1]
    assert held(*both, **{side: "x"}, op=op, value=value) == expected


def test_an_always_rule_looks_up_pairs_by_its_equal_columns_alone():
    inputs = files({"card": ["k1", "k2"], "x": ["1", "1"]}, {"card": ["k2", "k1"], "x": ["2", "9"]})
    rule = Rule(
        action="always", when=[{"a": "card", "b": "card"}, {"a": "x", "b": "x", "apart": 1}, {"a": "x", "value": 1}]
    )
    pairs = rules.pairs_named_by(inputs, rule, 5)
    assert [*zip(pairs.a, pairs.b, rules.actions(inputs, [rule], pairs), strict=True)] == [(0, 1, ""), (1, 0, "always")]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"a": "born", "value": "07/03/1984"}, "could be read in two ways. Write it as in 1984-03-07"),
        ({"a": "born", "value": "soon"}, "“soon”, which is no date"),
        ({"a": "name", "value": "unknown"}, "counts as blank"),
        ({"a": "name", "b": "name", "apart": 2, "unit": "years"}, "“name” holds no date"),
        ({"a": "born", "b": "born", "apart": 2, "unit": "hours"}, "“born” holds no time"),
        ({"b": "nmae", "value": "x"}, "no column “nmae”"),
    ],
)
def test_a_condition_that_could_never_hold_is_refused(condition, message):
    inputs = files(*[{"born": ["1984-03-27"], "name": ["Ann"]}] * 2)
    with pytest.raises(InputError, match=message):
        check_condition(inputs.a, inputs.b, Condition(**condition))


@pytest.mark.parametrize(
    "condition",
    ['a="x"', 'a="x", b="x", value="1"', 'a="x", value="1", apart=1', 'a="x", b="x", unit="m"', 'a=["x", "y"], b="x"'],
)
def test_a_condition_that_is_not_one_test_is_no_setting(condition):
    with pytest.raises(InputError, match=r"rules\.0\.when\.0 cannot be used"):
        Settings.from_toml(f'rules = [{{action = "never", when = [{{{condition}}}]}}]')
