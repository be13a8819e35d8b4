"""Reads the same people from CSV and from each kind of database. PostgreSQL is started on loopback."""

import argparse
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.outcome import Outcome
from erl_core.intake.example import people
from erl_core.intake.records import load_records
from tests.harness.databases import running_postgres

COLUMNS = (
    "id text PRIMARY KEY, first_name text, surname text, date_of_birth date, street text, town text, postcode text"
)


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser(prog="python -m benchmarks database", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    size = parser.parse_args(arguments).rows
    table = people(5000).a.sample(size, replace=True, random_state=0).assign(id=[f"p{row}" for row in range(size)])
    with tempfile.TemporaryDirectory() as folder, running_postgres() as server:
        table.to_csv(csv := Path(folder, "people.csv"), index=False)
        with server.connect() as connection:
            connection.execute(f"CREATE TABLE people ({COLUMNS})")
            with connection.cursor().copy("COPY people FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(csv.read_bytes())
        with closing(sqlite3.connect(f"{folder}/people.db")) as lite:
            table.to_sql("people", lite, index=False)
        with duckdb.connect(f"{folder}/people.duckdb") as duck:
            duck.execute("CREATE TABLE people AS FROM read_csv(?)", [str(csv)])
        sources = {
            "CSV": str(csv),
            "PostgreSQL": f"{server.url('reader')}#people",
            "SQLite": f"sqlite:///{folder}/people.db#people",
            "DuckDB": f"duckdb:///{folder}/people.duckdb#people",
        }
        rows = [(kind, *min(_timed(source, size) for _ in range(3))) for kind, source in sources.items()]
    times = pd.DataFrame(rows, columns=["source", "seconds", "cpu_seconds"])
    times["times_csv"] = times["seconds"] / times["seconds"][0]
    return Outcome([times], dict(zip(times["source"], times["times_csv"], strict=True)))


def _timed(source: str, size: int) -> tuple[float, float]:
    started, used = time.monotonic(), time.process_time()
    if len(load_records(source)) != size:
        raise RuntimeError("Records were lost.")
    return time.monotonic() - started, time.process_time() - used
