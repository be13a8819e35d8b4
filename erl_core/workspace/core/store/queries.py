"""The named queries of every feature's store: "runs.get" is the block `-- name: get` of runs.sql.

A line `-- include: name` stands for another block of the same file, which then must not end in a semicolon.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb

FILES = {file.stem: file for file in Path(__file__).parents[2].glob("*/store/*.sql")}


@dataclass(frozen=True)
class Statement:
    parsed: duckdb.Statement
    parameters: frozenset[str]
    writes: bool


@cache
def statements(query: str) -> tuple[Statement, ...]:
    topic, name = query.split(".")
    text = FILES[topic].read_text(encoding="utf-8")
    _, *parts = re.split(r"^-- name: (\w+) *$", text, flags=re.MULTILINE)
    blocks = dict(zip(parts[::2], parts[1::2], strict=True))

    def expanded(block: str) -> str:
        return re.sub(r"^ *-- include: (\w+) *$", lambda line: expanded(line[1]), blocks[block], flags=re.MULTILINE)

    with _parser().cursor() as parser:
        parsed = parser.extract_statements(_without_partitions(expanded(name)))
    return tuple(
        Statement(one, frozenset(one.named_parameters), one.type != duckdb.StatementType.SELECT) for one in parsed
    )


def _without_partitions(sql: str) -> str:
    """DuckDB takes a folder such as id=7, anywhere above a file, for a column. No setting turns that off."""
    return re.sub(r"read_parquet\(\$\w+", r"\g<0>, hive_partitioning = false", sql)


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1})
