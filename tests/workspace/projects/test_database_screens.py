"""An analyst links two tables of a real database and writes the links back to it, all in the browser."""

from contextlib import closing

import duckdb
import pandas as pd
import pytest
from playwright.sync_api import expect

from erl_core.workspace.projects.services.projects import create_project
from tests.harness.browser import choose, click, visit
from tests.harness.databases import running_postgres
from tests.harness.results import metric, tab

pytestmark = pytest.mark.slow


@pytest.fixture(params=["duckdb", "postgresql"])
def database(request, tmp_path):
    """Its URL, and a way to run SQL in it that does not pass through erlink."""

    def run(sql):
        with closing(duckdb.connect(tmp_path / "crm.duckdb")) as opened:
            return opened.execute(sql).fetchall()

    if request.param == "duckdb":
        yield f"duckdb:///{tmp_path}/crm.duckdb", run
    else:
        with running_postgres() as server:
            yield server.url(), server.run


def create(run, name, table):
    """With a column of integers and one of dates, and with NULL for a blank."""
    types = dict.fromkeys(table, "text") | {"id": "integer PRIMARY KEY", "date_of_birth": "date"}
    run(f"CREATE TABLE {name} ({', '.join(map(' '.join, types.items()))})")
    cells = table.map(lambda cell: "'{}'".format(cell.replace("'", "''")) if cell else "NULL")
    run(f"INSERT INTO {name} VALUES ({'), ('.join(cells.agg(', '.join, axis=1))})")


def test_two_tables_are_linked_and_the_links_are_written_beside_them(database, actor, serve, page, example):
    url, run = database
    for name, table in {"members": example.a, "register": example.b}.items():
        born = pd.to_datetime(table["date_of_birth"], errors="coerce").dt.strftime("%Y-%m-%d").fillna("")
        create(run, name, table.assign(id=table["id"].str[1:], date_of_birth=born))
    project = create_project(actor, "People").id
    actor.ws.close()
    server = serve(actor.ws.path, env={"ERLINK_DATABASE_CRM": url})

    visit(page, server, "data", project)
    for side, table in {"A": "members", "B": "register"}.items():
        choose(page, f"Or take file {side} from a database", "crm")
        choose(page, f"Table for file {side}", table)
        expect(page.get_by_text(f"File {side}: crm#{table}")).to_be_visible()
    click(page, "Link the files")
    click(page, "See the results")
    linked = metric(page, "Linked")
    tab(page, "Export")
    choose(page, "Database", "crm")
    for button in ("Write the table", "Replace the table"):
        click(page, button)
        expect(page.get_by_text("Wrote crm#erlink_links.")).to_be_visible()

    rows = run("SELECT a_id, b_id FROM erlink_links")
    links = {(f"a{a_id}", f"b{b_id}") for a_id, b_id in rows if b_id not in (None, "")}
    truth = set(example.truth.itertuples(index=False, name=None))
    assert (len(rows), len(links)) == (len(example.a), linked)
    assert len(links & truth) > 0.95 * max(len(links), len(truth))
    assert run("SELECT count(*) FROM members") == [(len(example.a),)]
    assert url not in page.content() + server.log
