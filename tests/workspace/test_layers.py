"""What import-linter cannot see: calls on a workspace that was passed in."""

import ast
from pathlib import Path

from erl_core import workspace

QUERIES = {"run", "run_and_remember", "rows", "one", "value", "table", "batches"}
READERS = {"pd.read_parquet", "pq.read_table", "load_model", "read_run"}


def reaches_past_the_store(call):
    *owner, method = (name := ast.unparse(call.func)).split(".")
    return name in READERS or (owner[-1:] == ["ws"] and method in QUERIES)


def test_services_reach_tables_and_run_files_only_through_the_store():
    calls = [
        (file, node)
        for file in Path(workspace.__file__).parent.rglob("*.py")
        if file.parent.name not in ("store", "jobs")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call)
    ]
    assert calls
    assert [f"{file}:{call.lineno}" for file, call in calls if reaches_past_the_store(call)] == []
