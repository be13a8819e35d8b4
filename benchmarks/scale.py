"""Time, peak memory and F1 of whole commands on generated people: beside Splink, under skew, and on Spark."""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

import erl_core
from benchmarks import screens as on_screen
from benchmarks.commands import Cost, cost_of
from benchmarks.outcome import OUT, Outcome
from benchmarks.sets import TOOLS, people
from erl_core.domain.settings import Settings
from erl_core.intake.formats.writing import write_table
from erl_core.workflows.file_linking import link_files

Row = dict[str, Any]

SMALL, LARGE = 100_000, 1_000_000
REPEATS = 3
FOLDER = OUT / "scale"
ERLINK = (sys.executable, "-m", "erl_core")


def small() -> Iterator[Row]:
    """The two take turns, and each one's median is reported."""
    rows = [row for _ in range(REPEATS) for row in (_erlink(people(SMALL)), _splink(people(SMALL)))]
    yield from pd.DataFrame(rows).groupby("command").median().reset_index().to_dict("records")


def large() -> Iterator[Row]:
    yield _erlink(people(LARGE))


def large_splink() -> Iterator[Row]:
    yield _splink(people(LARGE))


def skew() -> Iterator[Row]:
    """F1 is left out, since the changes make true partners indistinguishable."""
    for name, change in {"a third share a surname": _common_surname, "10,000 identical rows": _identical}.items():
        folder = FOLDER / change.__name__
        folder.mkdir(exist_ok=True)
        for side, table in zip("ab", change(*_tables(people(SMALL))), strict=True):
            table.to_csv(folder / f"{side}.csv", index=False)
        costs = pd.DataFrame(asdict(_link(folder)) for _ in range(REPEATS))
        yield {"command": f"erlink, {name}", **costs.median()}


def spark() -> Iterator[Row]:
    """Under spark-submit, with two executor processes of one core each."""
    import pyspark

    source, home = people(SMALL), Path(pyspark.__path__[0])
    for side, table in zip("ab", _tables(source), strict=False):
        table.to_parquet(FOLDER / f"{side}.parquet", index=False)
    out = FOLDER / "spark.parquet"
    settings = {"spark.sql.shuffle.partitions": 8, "spark.executor.memory": "3g", "spark.ui.enabled": "false"}
    cost = cost_of(
        home / "bin" / "spark-submit",
        *("--master", "local-cluster[2,1,3072]", "--driver-memory", "2g"),
        *(word for name, value in settings.items() for word in ("--conf", f"{name}={value}")),
        Path(erl_core.__path__[0], "__main__.py"),
        *("link", FOLDER / "a.parquet", FOLDER / "b.parquet", "--out", out, "--engine", "spark"),
        environment=os.environ
        | {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
        | {"SPARK_SCALA_VERSION": "2.13"},
    )
    shutil.rmtree(home / "work", ignore_errors=True)  # The executors' logs.
    yield {"command": "erlink on Spark", **asdict(cost), "f1": _f1(pd.read_parquet(out), source)}


def profile() -> Iterator[Row]:
    """Seconds by stage, without start-up."""
    times: dict[int, pd.Series] = {}
    for size in (SMALL, LARGE):
        marks: list[tuple[str, float]] = []

        def mark(stage: str, done: float, marks: list = marks, **figures: float) -> None:
            marks.append((stage, time.perf_counter()))

        table = link_files(people(size) / "a.csv", people(size) / "b.csv", Settings(), progress=mark).table
        mark("Writing", 1)
        write_table(table, FOLDER / "links.csv")
        mark("", 1)
        stages, clock = zip(*marks, strict=True)
        times[size] = pd.Series(clock).diff().shift(-1)[:-1].groupby(list(stages[:-1]), sort=False).sum()
    yield from pd.DataFrame(times).rename(columns=str).rename_axis("stage").reset_index().to_dict("records")


def screens() -> Iterator[Row]:
    """On the project of a million records a side."""
    timings = pd.json_normalize(asdict(on_screen.measure(people(LARGE) / "a.csv", people(LARGE) / "b.csv")), sep=": ")
    yield from ({"step": step, "seconds": seconds} for step, seconds in timings.iloc[0].items())


PARTS = {part.__name__.replace("_", "-"): part for part in (small, skew, large, large_splink, profile, screens, spark)}


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks scale", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    FOLDER.mkdir(parents=True, exist_ok=True)
    figures = {part: list(PARTS[part]()) for part in parser.parse_args(arguments).parts}
    return Outcome([pd.DataFrame(rows).assign(part=part) for part, rows in figures.items()], figures)


def _link(folder: Path) -> Cost:
    return cost_of(*ERLINK, "link", folder / "a.csv", folder / "b.csv", "--out", FOLDER / "links.csv")


def _erlink(folder: Path) -> Row:
    return {"command": "erlink", **asdict(_link(folder)), "f1": _f1(_read(FOLDER / "links.csv"), folder)}


def _splink(folder: Path) -> Row:
    cost = cost_of(_splink_python(), TOOLS / "splink_people.py", folder, FOLDER / "splink.csv")
    links = _read(folder / "a.csv")[["id"]].set_axis(["a_id"], axis=1).merge(_read(FOLDER / "splink.csv"), how="left")
    return {"command": "Splink", **asdict(cost), "f1": _f1(links.fillna(""), folder)}


def _splink_python() -> Path:
    """Splink has an environment of its own, so that it never becomes a dependency."""
    home = OUT / "splink"
    python = Path(sysconfig.get_path("scripts", "venv", {"base": home}), "python")
    if not (home / "installed").exists():
        venv.create(home, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "splink>=5,<6", "pandas", "pyarrow"], check=True)
        (home / "installed").touch()
    return python


def _f1(links: pd.DataFrame, folder: Path) -> float:
    return erl_core.evaluate(links[["a_id", "b_id"]], folder / "matches.csv").f1


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def _tables(folder: Path) -> tuple[pd.DataFrame, ...]:
    return tuple(_read(folder / f"{name}.csv") for name in ("a", "b", "matches"))


def _common_surname(a: pd.DataFrame, b: pd.DataFrame, matches: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    a.loc[::3, "surname"] = "nguyen"
    partners = b["id"].isin(matches.loc[matches["a_id"].isin(a["id"][::3]), "b_id"])
    b.loc[partners | (~b["id"].isin(matches["b_id"]) & (b.index % 3 == 0)), "surname"] = "nguyen"
    return a, b


def _identical(a: pd.DataFrame, b: pd.DataFrame, matches: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    record = a.iloc[0].drop("id")
    for table in (a, b):
        table.loc[:9_999, record.index] = record.to_numpy()
    return a, b
