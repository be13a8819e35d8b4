"""Any table in."""

import datetime as dt

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import erl_core
from erl_core import InputError
from erl_core.api.given import as_table
from erl_core.intake.formats.reading import read_table

ROWS = [
    {"id": 2**60 + 1, "name": "Ada", "born": dt.date(1984, 3, 7), "fee": 2.0, "paid": True, "tags": ["x", "y"]},
    {"id": None, "name": None, "born": None, "fee": 2.5, "paid": None, "tags": None},
]
WAYS = {
    "dicts": lambda table: table.to_pylist(),
    "Arrow": lambda table: table,
    "a stream that is read once": lambda table: table.to_reader(),
    "Polars": pl.from_arrow,
    "Polars categories": lambda table: pl.from_arrow(table).with_columns(pl.col("name").cast(pl.Categorical)),
    "DuckDB": duckdb.from_arrow,
}


@pytest.mark.parametrize("way", WAYS)
def test_every_kind_of_table_gives_the_same_text(way):
    cells = read_table(as_table(WAYS[way](pa.Table.from_pylist(ROWS)), "a")).cells
    assert cells.to_numpy().tolist() == [
        ["1152921504606846977", "Ada", "1984-03-07", "2", "true", "x, y"],
        ["", "", "", "2.5", "", ""],
    ]


def test_a_series_is_a_table_of_one_column():
    assert read_table(as_table(pl.Series(["x", "y"]), "a")).cells["value"].tolist() == ["x", "y"]


def test_other_tables_link_as_pandas_does(example, capsys):
    a, b = example.a[:80], example.b
    truth = [tuple(pair) for pair in example.truth.query("a_id in @a.id").to_numpy()]
    result = erl_core.link(pl.from_pandas(a), duckdb.from_df(b), labels=truth[:3])
    pd.testing.assert_frame_equal(result.table, erl_core.link(a, b, labels=pd.DataFrame(truth[:3])).table)
    assert erl_core.evaluate(result, truth).mmr < 0.1
    assert capsys.readouterr() == ("", ""), "A pipe gets no progress bar."


@pytest.mark.parametrize("given", [5, None, [], [1, 2], {"name": ["Ada"]}, b"a.csv", pl.LazyFrame({"name": ["Ada"]})])
def test_anything_else_is_refused(given, example):
    calls = [
        lambda: erl_core.dedupe(given),
        lambda: erl_core.link(example.a, given),
        lambda: erl_core.unify({"x": example.a, "y": given}),
        lambda: erl_core.evaluate(given, example.truth),
    ]
    for call in calls:
        with pytest.raises(InputError):
            call()


def test_tuples_of_different_lengths_are_refused(example):
    with pytest.raises(InputError, match="Each tuple of labels"):
        erl_core.link(example.a, example.b, labels=[("a1", "b1"), ("a2", "b2", 0)])
