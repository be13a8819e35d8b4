"""Each kind of database, and a way to run SQL in it that does not pass through erlink."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import duckdb
import pytest

from tests.harness.databases import running_mariadb, running_postgres

_EMPTIED = {
    "postgresql": "DROP SCHEMA IF EXISTS public, sales, restricted CASCADE; CREATE SCHEMA public",
    "mariadb": "SET foreign_key_checks = 0; DROP DATABASE IF EXISTS restricted; "
    "CREATE OR REPLACE DATABASE crm CHARACTER SET utf8mb4",
}


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as started:
        yield started


@pytest.fixture(scope="session")
def mariadb():
    with running_mariadb() as started:
        yield started


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "mariadb"])
def database(request, tmp_path):
    """An empty one, with its `url`, that of a `reader`, and `run`."""
    if request.param in _EMPTIED:
        started = request.getfixturevalue(request.param.removesuffix("ql"))
        started.run(_EMPTIED[request.param])
        return SimpleNamespace(url=started.url(), reader=started.url("reader"), run=started.run)

    def run(sql):
        path = tmp_path / "crm.db"
        opened = sqlite3.connect(path, isolation_level=None) if request.param == "sqlite" else duckdb.connect(path)
        with closing(opened):
            return opened.execute(sql).fetchall()

    url = f"{request.param}:///{tmp_path}/crm.db"
    return SimpleNamespace(url=url, reader=url, run=run)
