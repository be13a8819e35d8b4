"""The named queries of db/queries: "runs.get" is the block `-- name: get` of runs.sql.

A line `-- include: name` stands for another block of the same file, which then must not end in a semicolon.
"""

import re
from dataclasses import dataclass
from functools import cache

import duckdb

from erl_core.domain.site import SITE


@dataclass(frozen=True)
class Statement:
    sql: str
    parameters: frozenset[str]
    writes: bool


@cache
def statements(query: str) -> tuple[Statement, ...]:
    topic, name = query.split(".")
    text = (SITE / "db" / "queries" / f"{topic}.sql").read_text(encoding="utf-8")
    _, *parts = re.split(r"^-- name: (\w+) *$", text, flags=re.MULTILINE)
    blocks = dict(zip(parts[::2], parts[1::2], strict=True))

    def expanded(block: str) -> str:
        return re.sub(r"^ *-- include: (\w+) *$", lambda line: expanded(line[1]), blocks[block], flags=re.MULTILINE)

    with _parser().cursor() as parser:
        parsed = parser.extract_statements(expanded(name))
    return tuple(
        Statement(one.query, frozenset(one.named_parameters), one.type != duckdb.StatementType.SELECT) for one in parsed
    )


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1})
