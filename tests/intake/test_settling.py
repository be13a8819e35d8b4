"""Columns to ignore, and the way a file writes dates and numbers, in the settings of a run."""

import pandas as pd
import pytest

import erl_core
from erl_core import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.intake.settling import settle

FIELDS = (FieldPair(a="born", b="born", kind="date"), FieldPair(a="paid", b="paid", kind="number"))


def records(born, paid):
    return load_records(pd.DataFrame({"born": born, "paid": paid}))


def read_by(fitted, a):
    """The values of A as a model with these settings reads them."""
    b = records(["1984-03-07"], ["5"])
    return [list(field.a[0]) for field in make_inputs(a, b, settle(a, b, Settings(), fitted)).fields]


@pytest.mark.parametrize(
    ("born", "paid", "expected"),
    [("25/12/1990", "12,50", [["1984-03-07"], ["1.234"]]), ("12/25/1990", "12.50", [["1984-07-03"], ["1234"]])],
)
def test_a_lone_row_is_read_as_the_models_file_was(born, paid, expected):
    fitted = settle(records([born], [paid]), records(["1990-12-25"], ["3"]), Settings(fields=FIELDS))
    assert fitted.b == Settings().b
    assert read_by(Settings.from_toml(fitted.to_toml()), records(["07/03/1984"], ["1,234"])) == expected


def test_a_file_that_plainly_has_another_order_is_read_in_it():
    fitted = settle(records(["25/12/1990"], ["12,50"]), records(["1990-12-25"], ["3"]), Settings(fields=FIELDS))
    later = records(["07/03/1984", "12/25/1990"], ["1,234", "12.50"])
    assert read_by(fitted, later) == [["1984-07-03", "1990-12-25"], ["1234", "12.5"]]


def test_columns_in_different_orders_leave_a_lone_row_to_the_user():
    fields = (FIELDS[0], FieldPair(a="paid", b="born", kind="date"))
    fitted = settle(records(["25/12/1990"], ["12/25/1990"]), records(["1990-12-25"], ["3"]), Settings(fields=fields))
    with pytest.raises(InputError, match="day and month cannot be told apart"):
        read_by(fitted, records(["07/03/1984"], ["07/03/1984"]))


@pytest.fixture(scope="module")
def saved(example, tmp_path_factory):
    born = pd.to_datetime(example.a["date_of_birth"], errors="coerce")
    a = example.a.assign(date_of_birth=born.dt.strftime("%m/%d/%Y"), note="x")
    result = erl_core.link(a, example.b, ignore=["town", "note"])
    result.save_model(folder := tmp_path_factory.mktemp("settling") / "model")
    return a, born, result, folder


def test_a_saved_model_links_a_lone_row_that_lacks_the_ignored_columns(saved, example):
    a, born, result, folder = saved
    row = a.index[(born.dt.day <= 12) & (born.dt.day != born.dt.month) & (result.table["b_id"] != "")][0]
    lone = erl_core.link(a.loc[[row]].drop(columns=["town", "note"]), example.b, model=folder)
    assert lone.table.loc[0, "b_id"] == result.table.loc[row, "b_id"]
    used = Settings.from_toml(lone.settings)
    assert used.a.read.date_order == "month-first"
    assert [pair.name for pair in used.fields] == ["first_name", "surname", "date_of_birth", "street", "postcode"]


def test_what_cannot_be_ignored_is_named(saved, example):
    with pytest.raises(InputError, match=r"no column “twon” to ignore\. Did you mean “town”"):
        erl_core.dedupe(example.a, ignore="twon")
    with pytest.raises(InputError, match="nothing is left to compare"):
        erl_core.link(example.a, example.b, ignore=list(example.a))
    with pytest.raises(InputError, match="The saved model compares “surname”"):
        erl_core.link(saved[0], example.b, model=saved[3], ignore="surname")


def test_an_ignored_column_leaves_the_chosen_fields(example):
    fields = [FieldPair(a=["first_name", "surname"], b=["first_name", "surname"]), FieldPair(a="town", b="town")]
    a = load_records(example.a)
    settled = settle(a, a, Settings(fields=fields, ignore=("town", "first_name")))
    assert [pair.name for pair in settled.fields] == ["surname"]
