"""Tables in PostgreSQL, MariaDB, SQLite and DuckDB, each of them real."""

import traceback
from pathlib import Path

import pandas as pd
import pytest

from erl_core import InputError
from erl_core.cli.main import main
from erl_core.intake.databases.addresses import address_of, shown
from erl_core.intake.databases.tables import table_names
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import write_table
from erl_core.intake.outputs import check_outputs
from erl_core.intake.records import load_records

ODD = """50% o'ff "é"; --:x (?) #1.b"""
QUOTED = '"' + ODD.replace('"', '""') + '"'
LINKS = pd.DataFrame({"a_id": ["007", "8"], "b_id": ["=1", ""], "probability": pd.array([0.1, 1], "float32")})


def cells(address):
    return read_table(address).cells.to_dict("list")


def test_dates_decimals_leading_zeros_and_odd_names_make_the_round_trip(database):
    database.run(
        f'CREATE TABLE {QUOTED} (no varchar(9) PRIMARY KEY, born date, owed decimal(38,9), "order" int, {QUOTED} text)'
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


@pytest.mark.parametrize("columns", [list(LINKS), ["a_id"], ["a_id", "more"]])
@pytest.mark.parametrize("replace", [False, True])
def test_a_write_that_fails_leaves_the_earlier_table(database, columns, replace):
    def parts():
        yield LINKS.assign(more="x")[columns][:1]
        raise KeyboardInterrupt

    write_table(LINKS, f"{database.url}#links")
    if replace:
        database.run("ALTER TABLE links ADD COLUMN theirs text")
    for table in ("links", "new"):
        with pytest.raises(KeyboardInterrupt):
            write_table(parts(), f"{database.url}#{table}", replace=replace)
    if replace:
        database.run("ALTER TABLE links DROP COLUMN theirs")
    assert database.run("SELECT * FROM links") == [("007", "=1", 0.1), ("8", None, 1.0)]
    assert table_names(address_of(f"{database.url}#links")) == ["links"]


@pytest.mark.parametrize("database", ["duckdb", "postgresql"], indirect=True)
def test_schemas_and_typed_values_are_read_as_in_files(database):
    values = "true, timestamp '1984-03-07', timestamp '1984-03-07 10:30', date 'infinity'"
    values += ", 12.50::decimal(9, 2), 1.2::decimal(9, 3)"
    database.run(f"CREATE SCHEMA sales; CREATE TABLE sales.odd (a, b, c, d, e, f) AS SELECT {values}")
    [row] = read_table(f"{database.reader}#sales.odd").cells.to_numpy().tolist()
    assert row == ["true", "1984-03-07", "1984-03-07 10:30:00", "infinity", "12.50", "1.2"]
    write_table(LINKS, f"{database.url}#sales.links")
    assert database.run("SELECT count(*) FROM sales.links") == [(2,)]


def test_a_wrong_password_is_named_and_never_shown(server):
    address = f"{server.url(password='wrong-horse')}#people"
    for attempt in (read_table, lambda target: write_table(LINKS, target)):
        with pytest.raises(InputError, match=r"password authentication failed|Access denied") as refused:
            attempt(address)
        assert "wrong-horse" not in "".join(traceback.format_exception(refused.value))


def test_an_account_that_only_reads_is_told_so(server):
    with pytest.raises(InputError, match=r"cannot be written: .*(permission|command) denied"):
        write_table(LINKS, f"{server.url('reader')}#mine")


def test_a_name_that_postgresql_would_cut_short_is_refused(postgres):
    with pytest.raises(InputError, match="too long a name"):
        write_table(pd.DataFrame({"é" * 32: [1]}), f"{postgres.url()}#long")


def test_a_connection_cut_in_a_read_gives_no_records(postgres):
    query = "SELECT n, md5(n::text) FROM generate_series(1, 10000) AS n"
    assert cells(f"{postgres.url()}#{query}")["n"] == [str(n) for n in range(1, 10_001)]
    with postgres.cut_after(200_000) as cut, pytest.raises(InputError, match=r"cannot be read: .*connection"):
        read_table(f"{cut.url()}#{query}")


@pytest.mark.parametrize("column", ["a_id", "other"])
def test_a_connection_cut_in_a_write_leaves_the_earlier_table(server, column):
    write_table(LINKS[["a_id"]], f"{server.url()}#cut", replace=True)
    with server.cut_after(200_000) as cut, pytest.raises(InputError, match="cannot be written"):
        write_table(pd.DataFrame({column: ["x" * 200] * 2000}), f"{cut.url()}#cut")
    assert server.run("SELECT a_id FROM cut") == [("007",), ("8",)]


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


@pytest.mark.parametrize(
    "given",
    [
        "redshift://kim:hush@127.0.0.1:1/crm",
        "redshift://kim:hush@127.0.0.1:1/crm#people",
        "redshift://kim:12/hush@127.0.0.1:1/crm",
        "redshift://kim:12/3#hush@127.0.0.1:1/crm#people",
        "jdbc:postgresql://127.0.0.1:1/crm?user=kim&password=hush#people",
        "jdbc:postgresql://kim:hush@127.0.0.1:1/crm#people",
        "jdbc:oracle:thin:kim/hush@127.0.0.1:1:crm",
        "sqlserver://127.0.0.1:1;user=kim;PWD=hush",
        "postgresql:/kim:hush@127.0.0.1:1/crm#people",
        "postgresql//kim:hush@127.0.0.1:1/crm#people",
        "postgresql;//kim:hush@127.0.0.1:1/crm#people",
        "postgresql:kim:hush@127.0.0.1:1/crm#people",
        " postgresql://kim:hush@127.0.0.1:1/crm#people",
        "'postgresql://kim:hush@127.0.0.1:1/crm#people'",
        "Postgresql://kim:hush@127.0.0.1:1/crm",
        "kim:hush@127.0.0.1:1/crm#people",
        "redshift://kim/hush@127.0.0.1:1/crm#people",
        "redshift://kim:a@b#hush@127.0.0.1:1/crm#people",
        "redshift://kim:a@b/hush?c@127.0.0.1:1/crm#people",
        "postgresql://127.0.0.1:1/crm&password=hush#people",
        "postgresql://127.0.0.1:1/crm#people?password=hush",
        "host=127.0.0.1 dbname=crm password=hush",
        Path("postgresql://kim:hush@127.0.0.1:1/crm#people"),
    ],
    ids=str,
)
def test_a_mistyped_url_never_shows_its_password(given):
    attempts = [read_table, shown, lambda out: write_table(LINKS, out), lambda out: check_outputs([out], [out])]
    for attempt in attempts:
        try:
            said = attempt(given)
        except InputError as error:
            said = "".join(traceback.format_exception(error))
        assert "hush" not in said


@pytest.mark.parametrize(
    "given", ["kim@x.org.csv", "in/10:30 kim@x.csv", "C:/a@b.csv", "abfss://box@account/a", "hdfs://nn:1/a@b.parquet"]
)
def test_an_at_sign_alone_is_no_password(given):
    assert shown(given) == given


def test_midnight_with_an_offset_stays_a_moment(postgres):
    url = f"{postgres.url('reader')}?options=-cTimeZone%3DEurope/Paris"
    assert cells(f"{url}#SELECT timestamptz '2024-01-01 23:00Z' AS at") == {"at": ["2024-01-02 00:00:00+01:00"]}


@pytest.mark.parametrize("database", ["duckdb", "postgresql", "mariadb"], indirect=True)
def test_midnight_is_a_time_among_times_and_none_among_dates(database):
    seen = ["2024-01-02 00:00:00", "2024-01-02 09:30:00", "2024-01-02 10:30:00"]
    database.run("CREATE TABLE visits (seen timestamp, born timestamp)")
    database.run("INSERT INTO visits VALUES " + ", ".join(f"('{one}', '1984-03-07')" for one in seen))
    assert cells(f"{database.reader}#visits") == {"seen": seen, "born": ["1984-03-07"] * 3}


def test_mariadb_s_bits_keys_and_times_are_read_as_it_shows_them(mariadb):
    mariadb.run(
        "CREATE OR REPLACE TABLE kinds (id binary(16) PRIMARY KEY, opt_out bit(1), flags bit(9), name varbinary(9), "
        "at time); INSERT INTO kinds VALUES (unhex(repeat('00', 15)), 1, 257, 'Zoë', '09:05'), "
        "(unhex(repeat('41', 16)), 0, NULL, NULL, '-26:00:01')"
    )
    assert cells(f"{mariadb.url('reader')}#kinds") == {
        "id": ["00" * 16, "41" * 16],
        "opt_out": ["1", "0"],
        "flags": ["257", ""],
        "name": ["Zoë", ""],
        "at": ["09:05:00", "-26:00:01"],
    }
    worked_out = "SELECT min(opt_out) AS least, max(opt_out) AS most, max(flags) AS flags FROM kinds"
    assert cells(f"{mariadb.url('reader')}#{worked_out}") == {"least": ["0"], "most": ["1"], "flags": ["257"]}


@pytest.mark.parametrize("database", ["sqlite", "duckdb", "mariadb"], indirect=True)
def test_a_binary_key_is_hexadecimal_in_every_row(database):
    keys = [f"{number:032X}" for number in range(1000)] + ["41" * 16]
    rows = ", ".join(f"(unhex('{key}'))" if "duckdb:" in database.url else f"(x'{key}')" for key in keys)
    database.run("CREATE TABLE people (id blob)")
    database.run(f"INSERT INTO people VALUES {rows}")
    assert cells(f"{database.reader}#people") == {"id": keys}


@pytest.mark.parametrize("database", ["duckdb", "postgresql"], indirect=True)
def test_arrays_bits_and_single_precision_are_read_as_in_files(database):
    expected = {
        "ARRAY['a', 'b']": "a, b",
        r"""ARRAY['Lee, "Al" \ {x}', NULL, '', 'NULL', 'NULLS']""": r'Lee, "Al" \ {x}, NULL, NULLS',
        "ARRAY[ARRAY[1, 2], ARRAY[3, 4]]": "1, 2, 3, 4",
        "ARRAY[true, false]": "true, false",
        "ARRAY[1234567::real]": "1234567",
        "ARRAY[]::text[]": "",
        "NULL::text[]": "",
        "1234567::real": "1234567",
        "0.1::real": "0.1",
        "1e-7::float8": "0.0000001",
        "0.1::float8 + 0.2::float8": "0.3",
        "'NaN'::real": "",
        "'1'::bit": "1",
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    }
    query = "SELECT " + ", ".join(f"{value} AS c{number}" for number, value in enumerate(expected))
    database.run("SELECT 1")
    assert [cell for [cell] in cells(f"{database.reader}#{query}").values()] == list(expected.values())


@pytest.mark.parametrize("command", ["dedupe a.csv {} --out o.csv", "dedupe a.csv --out o.csv --model={}"])
def test_a_url_in_the_wrong_place_of_a_command_never_shows_its_password(command, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["erlink", *command.format("postgresql://kim:hush@127.0.0.1:1/crm#people").split()])
    with pytest.raises(SystemExit):
        main()
    assert "<URL>" in (said := capsys.readouterr().err)
    assert "hush" not in said
