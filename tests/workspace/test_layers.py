"""What import-linter cannot see: calls on a workspace that was passed in."""

import ast
from pathlib import Path

import pytest

from erl_core import workspace

QUERIES = {"run", "run_and_remember", "rows", "one", "value", "table", "batches"}
READERS = {"pd.read_parquet", "pq.read_table", "load_model", "read_run"}


def reaches_past_the_store(call):
    *owner, method = (name := ast.unparse(call.func)).split(".")
    return name in READERS or (owner[-1:] == ["ws"] and method in QUERIES)


@pytest.fixture(scope="module")
def calls():
    return [
        (file, node)
        for file in Path(workspace.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call)
    ]


def test_services_reach_tables_and_run_files_only_through_the_store(calls):
    assert {file.parent.name for file, call in calls if reaches_past_the_store(call)} == {"store", "jobs"}


def test_every_frame_from_a_query_has_a_declared_schema(calls):
    assert {file.name for file, call in calls if ast.unparse(call.func).endswith("ws.table")} == {"frames.py"}
