"""Time, peak memory and F1 of whole commands on generated files: beside peers, under skew, and on Spark."""

import argparse
import os
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

import erl_core
from benchmarks import screens as on_screen
from benchmarks import sets
from benchmarks.commands import Cost, cost_of
from benchmarks.outcome import OUT, Outcome
from benchmarks.peers.environments import SPLINK, STRING_GROUPER, Peer
from erl_core.domain.settings import Settings
from erl_core.intake.formats.writing import write_table
from erl_core.workflows.file_linking import link_files

Row = dict[str, Any]

FOLDER = OUT / "scale"
ERLINK = (sys.executable, "-m", "erl_core")


@dataclass(frozen=True)
class Files:
    """Which generated files to measure on, and how often."""

    small: int
    repeats: int
    tools: Path | None

    @property
    def large(self) -> int:
        return 10 * self.small

    def people(self, size: int) -> Path:
        return sets.people(size, tools=self.tools)

    def firms(self, register: int) -> Path:
        return sets.firms(register // 10, register, tools=self.tools)


def small(files: Files) -> Iterator[Row]:
    yield from _in_turns(SPLINK, files.people(files.small), files)


def firms(files: Files) -> Iterator[Row]:
    yield from _in_turns(STRING_GROUPER, files.firms(files.small), files)


def large_firms(files: Files) -> Iterator[Row]:
    yield from _in_turns(STRING_GROUPER, files.firms(files.large), replace(files, repeats=1))


def large(files: Files) -> Iterator[Row]:
    yield _erlink(files.people(files.large))


def huge(files: Files) -> Iterator[Row]:
    yield _erlink(files.people(5 * files.large))


def large_splink(files: Files) -> Iterator[Row]:
    yield _peer(SPLINK, files.people(files.large), files)


def skew(files: Files) -> Iterator[Row]:
    """F1 is left out, since the changes make true partners indistinguishable."""
    for name, change in {"a third share a surname": _common_surname, "10,000 identical rows": _identical}.items():
        folder = FOLDER / change.__name__
        folder.mkdir(exist_ok=True)
        for side, table in zip("ab", change(*_tables(files.people(files.small))), strict=True):
            table.to_csv(folder / f"{side}.csv", index=False)
        costs = pd.DataFrame(asdict(_link(folder)) for _ in range(files.repeats))
        yield {"command": f"erlink, {name}", **costs.median()}


def spark(files: Files) -> Iterator[Row]:
    """Under spark-submit, with two executor processes of one core each."""
    import pyspark

    source, home = files.people(files.small), Path(pyspark.__path__[0])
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


def profile(files: Files) -> Iterator[Row]:
    """Seconds by stage, without start-up."""
    times: dict[int, pd.Series] = {}
    for size in (files.small, files.large):
        marks: list[tuple[str, float]] = []

        def mark(stage: str, done: float, marks: list = marks, **figures: float) -> None:
            marks.append((stage, time.perf_counter()))

        table = link_files(files.people(size) / "a.csv", files.people(size) / "b.csv", Settings(), progress=mark).table
        mark("Writing", 1)
        write_table(table, FOLDER / "links.csv")
        mark("", 1)
        stages, clock = zip(*marks, strict=True)
        times[size] = pd.Series(clock).diff().shift(-1)[:-1].groupby(list(stages[:-1]), sort=False).sum()
    yield from pd.DataFrame(times).rename(columns=str).rename_axis("stage").reset_index().to_dict("records")


def screens(files: Files) -> Iterator[Row]:
    """On the project of a million records a side."""
    folder = files.people(files.large)
    timings = pd.json_normalize(asdict(on_screen.measure(folder / "a.csv", folder / "b.csv")), sep=": ")
    yield from ({"step": step, "seconds": seconds} for step, seconds in timings.iloc[0].items())


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (small, firms, skew, large, huge, large_splink, large_firms, profile, screens, spark)
}


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks scale", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--size", type=int, default=100_000, help="records of B; the large parts take ten times as many"
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--tools", type=Path, help="a folder of generators and peer scripts in place of the project's own"
    )
    options = parser.parse_args(arguments)
    FOLDER.mkdir(parents=True, exist_ok=True)
    files = Files(options.size, options.repeats, options.tools)
    figures = {part: list(PARTS[part](files)) for part in options.parts}
    return Outcome([pd.DataFrame(rows).assign(part=part) for part, rows in figures.items()], figures)


def _link(folder: Path) -> Cost:
    return cost_of(*ERLINK, "link", folder / "a.csv", folder / "b.csv", "--out", FOLDER / "links.csv")


def _erlink(folder: Path) -> Row:
    return {"command": "erlink", **asdict(_link(folder)), "f1": _f1(_read(FOLDER / "links.csv"), folder)}


def _peer(peer: Peer, folder: Path, files: Files) -> Row:
    cost = cost_of(*peer.command(files.tools), folder, FOLDER / "peer.csv")
    links = _read(folder / "a.csv")[["id"]].set_axis(["a_id"], axis=1).merge(_read(FOLDER / "peer.csv"), how="left")
    return {"command": peer.name, **asdict(cost), "f1": _f1(links.fillna(""), folder)}


def _in_turns(peer: Peer, folder: Path, files: Files) -> Iterator[Row]:
    """The two take turns, and each one's median is reported."""
    rows = [row for _ in range(files.repeats) for row in (_erlink(folder), _peer(peer, folder, files))]
    yield from pd.DataFrame(rows).groupby("command").median().reset_index().to_dict("records")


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
