"""Tables in PostgreSQL, SQLite and DuckDB, each of them real."""

import os
import sqlite3
import traceback
from contextlib import closing
from types import SimpleNamespace

import duckdb
import pandas as pd
import pytest

import erl_core
from erl_core import InputError
from erl_core.intake.databases.addresses import address_of, shown
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import write_table
from erl_core.intake.records import load_records
from tests.harness.postgres import INITDB, running_postgres

ODD = """50% o'ff "é"; --:x (?) #1.b"""
QUOTED = '"' + ODD.replace('"', '""') + '"'
LINKS = pd.DataFrame({"a_id": ["007", "8"], "b_id": ["=1", ""], "probability": pd.array([0.1, 1], "float32")})


@pytest.fixture(scope="module")
def postgres():
    if not INITDB:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed.")
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request, tmp_path):
    """An empty one, with its `url`, and a way to `run` SQL that does not pass through erlink."""
    if request.param == "postgresql":
        server = request.getfixturevalue("postgres")
        server.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return SimpleNamespace(url=server.url(), reader=server.url("reader"), run=server.run)

    def run(sql):
        path = tmp_path / "crm.db"
        opened = sqlite3.connect(path, isolation_level=None) if request.param == "sqlite" else duckdb.connect(path)
        with closing(opened):
            return opened.execute(sql).fetchall()

    url = f"{request.param}:///{tmp_path}/crm.db"
    return SimpleNamespace(url=url, reader=url, run=run)


def cells(address):
    return read_table(address).cells.to_dict("list")


def test_dates_decimals_leading_zeros_and_odd_names_make_the_round_trip(database):
    database.run(
        f'CREATE TABLE {QUOTED} (no text PRIMARY KEY, born date, owed decimal(38, 10), "order" int, {QUOTED} text)'
    )
    database.run(
        f"""INSERT INTO {QUOTED} VALUES ('007', '1984-03-07', 12.5, 3, 'Zoë, "Z"\nŁ'), ('08', NULL, 0, NULL, 'NA')"""
    )
    expected = {"no": ["007", "08"], "born": ["1984-03-07", ""], "owed": ["12.5", "0"], "order": ["3", ""]}
    expected[ODD] = ['Zoë, "Z"\nŁ', "NA"]
    records = load_records(f"{database.reader}#{ODD}")
    assert (records.values.to_dict("list"), records.id_columns) == (expected, ("no",))

    write_table(records.values, f"{database.url}#{ODD}2")
    assert cells(f"{database.reader}#{ODD}2") == expected
    assert database.run(f'SELECT no, born, {QUOTED} FROM {QUOTED[:-1]}2"')[1] == ("08", None, "NA")


def test_a_query_is_read_and_can_change_nothing(database):
    write_table(LINKS, f"{database.url}#links")
    assert cells(f"{database.url}#SELECT a_id FROM links WHERE a_id LIKE '0%' OR b_id = ':x@y';") == {"a_id": ["007"]}
    assert cells(f"{database.url}#select a_id from links where 1 = 0") == {"a_id": []}
    for query in ("WITH x AS (SELECT 1) DELETE FROM links RETURNING a_id", "SELECT 1; COMMIT; DELETE FROM links"):
        with pytest.raises(InputError, match="cannot be read"):
            read_table(f"{database.url}#{query}")
    assert database.run("SELECT * FROM links") == [("007", "=1", 0.1), ("8", None, 1.0)]


def test_only_a_table_that_erlink_made_is_replaced_unasked(database):
    database.run("CREATE TABLE theirs AS SELECT 'kept' AS x")
    with pytest.raises(InputError, match="erlink did not make it"):
        write_table(LINKS, f"{database.url}#Theirs")
    assert cells(f"{database.url}#theirs") == {"x": ["kept"]}
    write_table(LINKS, f"{database.url}#theirs", replace=True)
    write_table(LINKS[["a_id"]], f"{database.url}#theirs")
    database.run("CREATE VIEW seen AS SELECT * FROM theirs")
    write_table(LINKS[["a_id"]][:1], f"{database.url}#theirs")
    assert cells(f"{database.url}#seen") == {"a_id": ["007"]}
    with pytest.raises(InputError, match="Did you mean “theirs”"):
        read_table(f"{database.url}#thiers")


@pytest.mark.parametrize("columns", [list(LINKS), ["a_id"]])
def test_a_write_that_fails_leaves_the_earlier_table(database, columns):
    def parts():
        yield LINKS[columns][:1]
        raise KeyboardInterrupt

    write_table(LINKS, f"{database.url}#links")
    for table in ("links", "new"):
        with pytest.raises(KeyboardInterrupt):
            write_table(parts(), f"{database.url}#{table}")
    assert database.run("SELECT a_id, b_id FROM links") == [("007", "=1"), ("8", None)]
    with pytest.raises(InputError, match="no such table"):
        read_table(f"{database.url}#new")


@pytest.mark.parametrize("database", ["duckdb", "postgresql"], indirect=True)
def test_schemas_and_typed_values_are_read_as_in_files(database):
    values = "true, timestamp '1984-03-07', timestamp '1984-03-07 10:30', date 'infinity'"
    values += ", 12.50::decimal(9, 2), 1.2::decimal(9, 3)"
    database.run(f"CREATE SCHEMA sales; CREATE TABLE sales.odd (a, b, c, d, e, f) AS SELECT {values}")
    [row] = read_table(f"{database.reader}#sales.odd").cells.to_numpy().tolist()
    assert row == ["true", "1984-03-07", "1984-03-07 10:30:00", "infinity", "12.50", "1.2"]
    write_table(LINKS, f"{database.url}#sales.links")
    assert database.run("SELECT count(*) FROM sales.links") == [(2,)]


def test_a_result_never_replaces_its_input(tmp_path, monkeypatch, one_file_example):
    monkeypatch.chdir(tmp_path)
    write_table(one_file_example.a[:40], "sqlite:///crm.db#people")
    result = erl_core.dedupe('sqlite:///crm.db#SELECT * FROM "people"')
    with pytest.raises(InputError, match="one of the input tables"):
        result.write(f"sqlite:///{tmp_path}/crm.db#main.People", replace=True)
    result.write("sqlite:///crm.db#clusters")
    assert cells("sqlite:///crm.db#clusters")["id"] == list(one_file_example.a["id"][:40])


def test_a_wrong_password_is_named_and_never_shown(postgres):
    address = f"{postgres.url(password='wrong-horse')}#people"
    for attempt in (read_table, lambda target: write_table(LINKS, target)):
        with pytest.raises(InputError, match="password authentication failed") as refused:
            attempt(address)
        assert "wrong-horse" not in "".join(traceback.format_exception(refused.value))


def test_an_account_that_only_reads_is_told_so(postgres):
    with pytest.raises(InputError, match="cannot be written: permission denied"):
        write_table(LINKS, f"{postgres.url('reader')}#mine")


def test_a_name_that_postgresql_would_cut_short_is_refused(postgres):
    with pytest.raises(InputError, match="too long a name"):
        write_table(pd.DataFrame({"é" * 32: [1]}), f"{postgres.url()}#long")


def test_a_connection_cut_in_a_read_gives_no_records(postgres):
    query = "SELECT n, md5(n::text) FROM generate_series(1, 10000) AS n"
    assert cells(f"{postgres.url()}#{query}")["n"] == [str(n) for n in range(1, 10_001)]
    with postgres.cut_after(200_000) as cut, pytest.raises(InputError, match=r"cannot be read: .*connection"):
        read_table(f"{cut.url()}#{query}")


@pytest.mark.parametrize("column", ["a_id", "other"])
def test_a_connection_cut_in_a_write_leaves_the_earlier_table(postgres, column):
    write_table(LINKS[["a_id"]], f"{postgres.url()}#cut")
    with postgres.cut_after(200_000) as cut, pytest.raises(InputError, match="cannot be written"):
        write_table(pd.DataFrame({column: ["x" * 200] * 2000}), f"{cut.url()}#cut")
    assert postgres.run("SELECT * FROM cut") == [("007",), ("8",)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("postgresql://kim:hush@db:5432/crm#people", "postgresql://db/crm#people"),
        ("postgres://kim:hush#1@db/crm?password=hush#people", "postgresql://db/crm#people"),
        ("mysql://db:3306/crm#select '@'", "mysql://db/crm#select '@'"),
        ("sqlite:////data/crm.db#a#b", "sqlite:////data/crm.db#a#b"),
    ],
)
def test_an_address_is_shown_without_its_secrets(given, expected):
    assert shown(given) == expected


@pytest.mark.parametrize("given", ["a#b.csv", "C:/a#b.csv", "s3a://bucket/a.parquet", "file:///a#b.parquet"])
def test_paths_and_the_urls_of_spark_are_no_addresses(given):
    assert address_of(given) is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("postgresql://kim:hush@127.0.0.1/crm", "names no table"),
        ("postgresql://kim:a@hush@127.0.0.1/crm#people", "%40"),
        ("postgresql://kim:hush#people", "URL cannot be read"),
        ("nosuch://kim:hush@127.0.0.1/crm#people", "needs a driver"),
        ("sqlite:///gone.db#people", "gone.db is not a file"),
        ("sqlite:///a.csv#people", "not a database"),
        ("crm.db", "as in sqlite:///crm.db#TABLE"),
    ],
)
def test_a_bad_address_gets_a_message_and_makes_no_file(given, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(LINKS, "a.csv")
    write_table(LINKS, "sqlite:///crm.db#links")
    with pytest.raises(InputError, match=message) as refused:
        read_table(given)
    assert "hush" not in str(refused.value)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "crm.db"]
