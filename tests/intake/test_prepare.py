import pandas as pd
import pytest

from erl_core import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Extract, Filter, Join, Missing, Replace, Source, Split
from erl_core.intake.records import load_records

TABLE = pd.DataFrame(
    {
        "item": ["Acme - Kettle - 1.7 l", "Toaster", "Bolt - Lamp 40"],
        "colour": ["Red", "", "REFUSED"],
        "price": ["$9.50", "100", ""],
        "added": ["25/12/2023", "07/03/2024", "unknown"],
    }
)


def prepared(*steps):
    return load_records(TABLE, Source(prepare=steps), "a.csv")


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (Split(column="item", at=" - ", into=("x", "rest")), ["Acme", "Toaster", "Bolt"]),
        (Split(column="item", at=" - ", into=("brand", "x")), ["Kettle - 1.7 l", "", "Lamp 40"]),
        (Split(column="item", at=".", into=("start", "x")), ["7 l", "", ""]),
        (Join(columns=("colour", "price"), into="x", separator="/"), ["Red/$9.50", "100", "REFUSED"]),
        (Extract(column="item", into="x", part="last word"), ["l", "Toaster", "40"]),
        (Extract(column="item", into="x", part="first number"), ["1.7", "", "40"]),
        (Extract(column="item", into="x", part="first characters", length=2), ["Ac", "To", "Bo"]),
        (Extract(column="item", into="x", part="pattern", pattern=r"- (\w+) (-|4)"), ["Kettle", "", "Lamp"]),
        (Replace(column="price", find="$", by="€"), ["€9.50", "100", ""]),
        (Replace(column="price", find=r"^\$(\d+).*", by=r"\1", regex=True), ["9", "100", ""]),
        (Missing(column="colour", values=("refused",)), ["Red", "", ""]),
    ],
)
def test_a_step_changes_the_values_and_leaves_the_originals(step, expected):
    records = prepared(step)
    assert list(records.values["x" if "x" in records.values else step.column]) == expected
    assert records.original.equals(TABLE)


@pytest.mark.parametrize(
    ("column", "test", "value", "kept"),
    [
        ("colour", "is", "red", "1"),
        ("colour", "is not", "red", "23"),
        ("item", "contains", "LAMP", "3"),
        ("colour", "is blank", "", "2"),
        ("price", "is at least", "10", "2"),
        ("price", "is at most", "10", "1"),
        ("added", "is at least", "2024-01-01", "2"),
        ("added", "is at most", "2024-01-01", "1"),
    ],
)
def test_a_filter_keeps_rows_under_their_own_numbers(column, test, value, kept):
    records = prepared(Filter(column=column, test=test, value=value))
    assert list(records.ids) == list(kept)
    assert list(records.original["item"]) == [TABLE["item"][int(row) - 1] for row in kept]


def test_steps_replay_from_a_settings_file():
    steps = Filter(column="colour", test="is filled"), Split(column="item", at=" - ", into=("brand", "name"))
    source = Settings.from_toml(Settings(a=Source(prepare=steps)).to_toml()).a
    assert list(load_records(TABLE, source).values["brand"]) == ["Acme", "Bolt"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Replace(column="cost", find="x"), "has no column “cost” for preparation step 1"),
        (Replace(column="item", find="(", regex=True), "step 1: .*Correct the pattern"),
        (Extract(column="item", into="x", part="pattern", pattern="["), "step 1: .*Correct the pattern"),
        (Replace(column="item", find="a", by=r"\2", regex=True), "step 1: the replacement cannot be used"),
        (Filter(column="colour", test="is", value="blue"), "step 1: no row passes"),
        (Filter(column="price", test="is at least", value="cheap"), "neither a number"),
        (Split(column="item", at="-", into=("x", "Price")), "only by letter case"),
    ],
)
def test_a_step_that_cannot_run_is_named(step, message):
    with pytest.raises(InputError, match=message):
        prepared(step)


@pytest.mark.parametrize(
    ("find", "by", "expected"),
    [
        (r"[^\w ]", "", ["José Müller", "Иван Петров", "St Stéphane ٣"]),
        (r"\bSt\b\.?", "Saint", ["José Müller!", "Иван Петров", "Saint Stéphane ٣"]),
        (r"^(\w+)\s(\w+).*", r"\2, \1", ["Müller, José", "Петров, Иван", "St. Stéphane ٣"]),
        (r"\d|\x{e9}|\Q.\E|\pP\z", r"<\0>", ["Jos<é> Müller<!>", "Иван Петров", "St<.> St<é>phane <٣>"]),
    ],
)
def test_a_pattern_knows_the_letters_of_every_script(find, by, expected):
    table = pd.DataFrame({"name": ["José Müller!", "Иван Петров", "St. Stéphane ٣"]})
    step = Replace(column="name", find=find, by=by, regex=True)
    assert list(load_records(table, Source(prepare=(step,))).values["name"]) == expected


def test_a_pattern_that_would_never_end_is_stopped(monkeypatch):
    monkeypatch.setattr("erl_core.intake.patterns.SECONDS", 0.02)
    step = Replace(column="name", find="(a|aa)+$", regex=True)
    with pytest.raises(InputError, match="takes too long"):
        load_records(pd.DataFrame({"name": ["a" * 80 + "!"]}), Source(prepare=(step,)))
