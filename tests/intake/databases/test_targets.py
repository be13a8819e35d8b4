"""A write changes nothing that erlink did not make: no input, and nothing that users added to its tables."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from erl_core import InputError
from erl_core.intake.databases.addresses import address_of
from erl_core.intake.databases.tables import table_names
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import check_target, write_table
from erl_core.intake.outputs import check_outputs
from tests.harness.server import until

LINKS = pd.DataFrame({"a_id": ["007", "8"], "b_id": ["x", "X"]})
ROWS = [("007", "x"), ("8", "X")]
CARRIED = LINKS.assign(**{"name 50%": "Łucja 😀", "probability": 0.5})


def only(*kinds):
    return pytest.mark.parametrize("database", kinds, indirect=True)


@pytest.fixture
def links(database):
    write_table(LINKS, address := f"{database.url}#links")
    return address


def rows(database, table="links"):
    return sorted(database.run(f"SELECT * FROM {table}"))


def test_erlink_s_own_columns_come_and_go(database, links):
    write_table(CARRIED, links)
    assert rows(database) == [(*row, "Łucja 😀", 0.5) for row in ROWS]
    write_table(CARRIED[["probability", "b_id", "a_id"]], links)
    assert rows(database) == [(*row, 0.5) for row in ROWS]
    write_table(pd.DataFrame({"id": ["1"], "alone": [True], "size": [3]}), links)
    write_table(pd.DataFrame({"id": ["2"], "alone": [False], "size": [4]}), links)
    assert rows(database) == [("2", False, 4)]


def test_a_column_that_users_added_is_refused_before_the_run_and_stays(database, links):
    database.run("ALTER TABLE links ADD COLUMN note text")
    database.run("UPDATE links SET note = 'checked'")
    for attempt in (lambda: check_target(links), lambda: write_table(LINKS.assign(note="ours"), links)):
        with pytest.raises(InputError, match="the column “note”"):
            attempt()
    assert rows(database) == [(*row, "checked") for row in ROWS]
    write_table(LINKS, links, replace=True)
    assert rows(database) == ROWS


@only("sqlite", "postgresql", "mariadb")
def test_an_index_stays_and_its_column_is_never_dropped(database, links):
    database.run("CREATE UNIQUE INDEX once ON links (a_id, b_id)")
    write_table(CARRIED, links)
    write_table(LINKS, links)
    with pytest.raises(InputError, match="needs the column “b_id”"):
        write_table(LINKS[["a_id"]], links)
    with pytest.raises(InputError, match=r"(?i)unique|duplicate"):
        write_table(pd.concat([CARRIED, CARRIED]), links)
    assert rows(database) == ROWS


@only("duckdb", "postgresql", "mariadb")
def test_a_changed_type_never_changes_an_id(database, links):
    is_mariadb = database.url.startswith("mariadb")
    changed = "MODIFY a_id int COMMENT 'made_by_erlink'" if is_mariadb else "ALTER a_id TYPE int USING a_id::int"
    database.run(f"ALTER TABLE links {changed}")
    with pytest.raises(InputError, match="whose type would change"):
        write_table(LINKS, links)


@pytest.mark.parametrize("replace", [False, True])
def test_a_foreign_key_never_empties_the_users_table(database, links, replace):
    is_duck = database.url.startswith("duckdb")
    unique = "ALTER TABLE links ADD PRIMARY KEY (a_id)" if is_duck else "CREATE UNIQUE INDEX once ON links (a_id)"
    database.run(unique)
    kind, engine = ("varchar(9) COLLATE utf8mb4_bin", "ENGINE InnoDB") if "mariadb:" in database.url else ("text", "")
    key = f"FOREIGN KEY (a_id) REFERENCES links (a_id) {'' if is_duck else 'ON DELETE CASCADE'}"
    database.run(f"CREATE TABLE notes (a_id {kind}, {key}) {engine}")
    database.run("INSERT INTO notes VALUES ('8')")
    with pytest.raises(InputError, match="“notes” depend"):
        check_target(links, replace=replace)
    assert rows(database, "notes") == [("8",)]


@only("mariadb")
def test_a_foreign_key_that_the_account_cannot_see_empties_nothing(database, links, mariadb):
    database.run(
        "CREATE UNIQUE INDEX once ON links (a_id); CREATE DATABASE restricted; "
        "GRANT ALL ON crm.* TO job@'127.0.0.1' IDENTIFIED BY 'job'; CREATE TABLE restricted.notes "
        "(a_id varchar(9) COLLATE utf8mb4_bin REFERENCES crm.links (a_id) ON DELETE CASCADE) ENGINE InnoDB; "
        "INSERT INTO restricted.notes VALUES ('8')"
    )
    write_table(LINKS, f"{mariadb.url('job', 'job')}#links")
    database.run("ALTER TABLE links COMMENT ''")
    with pytest.raises(InputError, match="foreign key"):
        write_table(CARRIED, f"{mariadb.url('job', 'job')}#links", replace=True)
    assert (rows(database), rows(database, "restricted.notes")) == (ROWS, [("8",)])


@only("postgresql")
def test_a_table_that_inherits_is_not_emptied(database, links):
    database.run("CREATE TABLE archive () INHERITS (links)")
    with pytest.raises(InputError, match="“archive” depend"):
        write_table(LINKS, links)


@only("postgresql")
def test_a_row_level_policy_holds_after_every_write(database, links):
    database.run("ALTER TABLE links ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON links USING (a_id = '8')")
    for result in (CARRIED, LINKS):
        write_table(result, links, replace=True)
        assert list(read_table(f"{database.reader}#links").cells["a_id"]) == ["8"]
    with pytest.raises(InputError, match="would lift its row-level policies"):
        write_table(LINKS[["b_id"]], links, replace=True)
    with pytest.raises(InputError, match="old rows could stay"):
        check_target(f"{database.reader}#links")


@only("postgresql")
def test_two_writers_at_once_leave_one_result(database, links):
    def parts():
        yield LINKS
        second.append(pool.submit(write_table, LINKS[:1], links))
        until(lambda: database.run("SELECT 1 FROM pg_locks WHERE NOT granted"), "the second writer", 30)

    second = []
    with ThreadPoolExecutor() as pool:
        write_table(parts(), links)
    second[0].result()
    assert rows(database) == ROWS[:1]


def test_a_table_of_release_0_2_0_gains_columns_and_loses_none_unasked(database):
    """That release marked the table alone."""
    kind = database.url.partition(":")[0]
    check = ", CONSTRAINT made_by_erlink CHECK (1 = 1)" if kind == "sqlite" else ""
    options = "ENGINE InnoDB COMMENT 'made_by_erlink'" if kind == "mariadb" else ""
    database.run(f"CREATE TABLE links (a_id text, b_id text{check}) {options}")
    if not (check or options):
        database.run("COMMENT ON TABLE links IS 'made_by_erlink'")
    for result in (LINKS, CARRIED, CARRIED, LINKS):
        write_table(result, f"{database.url}#links")
    with pytest.raises(InputError, match="the column “b_id”"):
        write_table(LINKS[["a_id"]], f"{database.url}#links")
    assert rows(database) == ROWS


def test_a_view_is_refused_before_the_run(database, links):
    database.run("CREATE VIEW seen AS SELECT * FROM links")
    with pytest.raises(InputError, match="is a view"):
        check_target(f"{database.url}#seen", replace=True)


@only("duckdb", "postgresql", "mariadb")
def test_a_schema_is_found_in_any_letter_case(database):
    database.run("CREATE SCHEMA restricted")
    write_table(LINKS, f"{database.url}#Restricted.links")
    assert rows(database, "restricted.links") == ROWS
    assert table_names(address_of(f"{database.url}#links")) == ["restricted.links"]


@pytest.mark.parametrize("name", ["restrcted.links", '"restricted".links', "restricted .links", ".links", "links."])
def test_a_mistyped_schema_is_refused_before_the_run(database, name):
    with pytest.raises(InputError, match="there is no schema"):
        check_target(f"{database.url}#{name}")


@only("postgresql")
def test_a_named_schema_is_never_taken_for_another_on_the_search_path(database, links):
    database.run("CREATE SCHEMA restricted")
    write_table(LINKS[:1], f"{database.url}?options=-csearch_path%3Drestricted,public#restricted.links")
    assert (rows(database, "public.links"), rows(database, "restricted.links")) == (ROWS, ROWS[:1])


@only("sqlite")
def test_a_name_with_a_dot_is_written_after_its_schema(database):
    write_table(LINKS, f"{database.url}#main.links.v2")
    assert len(read_table(f"{database.url}#links.v2").cells) == 2


def test_an_input_is_guarded_behind_queries_and_views(database, links):
    database.run("CREATE VIEW inner_view AS SELECT * FROM links")
    database.run("CREATE VIEW outer_view AS SELECT * FROM inner_view")
    for source in ("LINKS", "outer_view", "SELECT * FROM outer_view"):
        with pytest.raises(InputError, match="one of the input tables"):
            check_outputs([links], [f"{database.url}#{source}"])
        check_outputs([f"{database.url}#other"], [f"{database.url}#{source}"])


@only("mariadb")
def test_an_input_in_mariadb_is_guarded_under_any_url(database, links):
    database.run("CREATE DATABASE restricted")
    mysql, elsewhere = database.url.replace("mariadb:", "mysql+pymysql:"), database.url.replace("/crm", "/restricted")
    for other in (f"{mysql}#links", f"{elsewhere}#crm.links", f"{database.url[:-4]}?database=crm#links"):
        for out, source in ((links, other), (other, links)):
            with pytest.raises(InputError, match="one of the input tables"):
                check_outputs([out], [source])
    check_outputs([f"{elsewhere}#links"], [links])


@only("postgresql")
def test_an_input_in_postgresql_is_guarded_under_any_url(database, links, monkeypatch):
    monkeypatch.setenv("PGDATABASE", "postgres")
    with pytest.raises(InputError, match="one of the input tables"):
        check_outputs([f"{database.url.removesuffix('/postgres')}#public.links"], [links])


@only("sqlite")
def test_an_input_in_a_file_is_guarded_under_any_name(links, tmp_path):
    (tmp_path / "same.db").hardlink_to(tmp_path / "crm.db")
    with pytest.raises(InputError, match="one of the input tables"):
        check_outputs([f"sqlite:///{tmp_path}/same.db#main.Links"], [links])


@only("mariadb")
def test_a_url_without_a_database_is_refused(database):
    for attempt in (check_target, read_table):
        with pytest.raises(InputError, match="names no database"):
            attempt(f"{database.url.removesuffix('/crm')}#links")


@only("mariadb")
def test_a_table_without_transactions_is_never_emptied(database, links):
    def parts():
        yield LINKS[:1]
        raise KeyboardInterrupt

    database.run("ALTER TABLE links ENGINE MyISAM")
    with pytest.raises(InputError, match="engine without transactions"):
        check_target(links)
    with pytest.raises(KeyboardInterrupt):
        write_table(parts(), links, replace=True)
    assert rows(database) == ROWS


@only("mariadb")
def test_ids_in_mariadb_join_exactly_to_any_collation_and_no_value_is_cut(database, links):
    for collation in ("utf8mb4_unicode_ci", "utf8mb4_general_ci", "latin1_swedish_ci"):
        database.run(f"CREATE OR REPLACE TABLE b (id varchar(9) COLLATE {collation}); INSERT INTO b VALUES ('x')")
        assert database.run("SELECT a_id FROM links JOIN b ON b.id = b_id") == [("007",)]
    write_table(LINKS.assign(note="é" * 70_000), links)
    with pytest.raises(InputError, match="too long"):
        write_table(LINKS.assign(a_id="7" * 400), links)
    assert database.run("SELECT a_id, char_length(note) FROM links") == [("007", 70_000), ("8", 70_000)]


def test_a_new_duckdb_file_has_the_format_of_version_1(tmp_path):
    for result in (LINKS, CARRIED):
        write_table(result, f"duckdb:///{tmp_path}/new.duckdb#links")
    assert (tmp_path / "new.duckdb").read_bytes()[8:20] == b"DUCK" + (64).to_bytes(8, "little")
