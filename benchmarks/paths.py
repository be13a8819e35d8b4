"""Whole commands off the tuned path, each beside the one that it is held to, and the estimate beside what runs take."""

import argparse
import random
import resource
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import erl_core
from benchmarks import sets
from benchmarks.commands import cost_of
from benchmarks.made.people import registers
from benchmarks.made.texts import texts
from benchmarks.outcome import OUT, Outcome
from erl_core.domain.settings import Settings
from erl_core.intake.records import load_records
from erl_core.intake.settling import settle
from erl_core.linkage import estimate as costs

Row = dict[str, Any]
Command = list[Path | str]

FOLDER = OUT / "paths"
RESULT = FOLDER / "result.csv"
ERLINK = (sys.executable, "-m", "erl_core")


@dataclass(frozen=True)
class Options:
    scale: float
    repeats: int

    def sized(self, rows: int) -> int:
        return round(rows * self.scale)


def start(options: Options) -> Iterator[Row]:
    commands = {"import pandas": [sys.executable, "-c", "import pandas"], "link, 30 rows": _link(sets.people(30))}
    yield from _side_by_side(commands, 3 * options.repeats)


def many_files(options: Options) -> Iterator[Row]:
    commands = {}
    for count, size in ((2, 500), (20, 50)):
        tables = enumerate(registers(random.Random(42), count, size))
        files = [_written(f"{count}-files-{number}", table) for number, table in tables]
        commands[f"unify, {count} files of {size}"] = [*ERLINK, "unify", *files, "--out", RESULT]
    yield from _side_by_side(commands, options.repeats)


def long_texts(options: Options) -> Iterator[Row]:
    folder = _texts(size := options.sized(10_000), 5_000)
    for name, command in {"link": _link(folder), "dedupe": _dedupe(_written("texts", _stacked(folder)))}.items():
        yield {"command": f"{name}, {2 * size:,} texts", **_cost(command), "f1": _f1(folder)}


def one_column(options: Options) -> Iterator[Row]:
    table = _stacked(sets.people(options.sized(100_000)))
    files = {"eight columns": _written("people", table), "full names": _written("names", _full_names(table))}
    commands = {f"dedupe, {len(table):,} {name}": _dedupe(file) for name, file in files.items()}
    yield from _side_by_side(commands, 1)


def estimate(options: Options) -> Iterator[Row]:
    """The estimate over the truth for each run, and then the costs that fit them all best."""
    rows, work = [], []
    for name, (files, k) in _shapes(options).items():
        a, *b = (load_records(file) for file in files)
        shapes = costs.Shape.of(a), costs.Shape.of(b[0]) if b else None
        settings = settle(a, b[0] if b else a, Settings(k=k))
        del a, b
        command = [*ERLINK, "link" if files[1:] else "dedupe", *files, "--out", RESULT, *(["-k", str(k)] if k else [])]
        cost, expected = _cost(command), costs.estimate(*shapes, settings)._asdict()
        rows.append({"command": name, **cost, **{f"estimate / {key}": expected[key] / cost[key] for key in expected}})
        work.append(costs.work(*shapes, settings))
        print(rows[-1], work[-1], file=sys.stderr)
    yield from rows
    table, units = pd.DataFrame(rows), pd.DataFrame(work)
    fitted = pd.DataFrame({key: _fitted(units, table[key], n) for n, key in enumerate(("cpu_seconds", "megabytes"))})
    yield from fitted.rename(index="fitted cost of a {}".format).rename_axis("command").reset_index().to_dict("records")


PARTS: dict[str, Callable[[Options], Iterator[Row]]] = {
    part.__name__.replace("_", "-"): part for part in (start, many_files, long_texts, one_column, estimate)
}


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks paths", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows of the large files")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args(arguments)
    FOLDER.mkdir(parents=True, exist_ok=True)
    figures = {part: list(PARTS[part](Options(given.scale, given.repeats))) for part in given.parts}
    return Outcome([pd.DataFrame(rows).assign(part=part) for part, rows in figures.items()], figures)


def _shapes(options: Options) -> dict[str, tuple[list[Path], int | None]]:
    """Files of each shape, with the k to ask for."""
    few, many = sets.people(options.sized(20_000)), sets.people(options.sized(200_000))
    people = _stacked(sets.people(options.sized(50_000)))
    wide = [_written(f"wide-{side}", _widened(_read(few / f"{side}.csv"))) for side in "ab"]
    return {
        "30 people": (_sides(sets.people(30)), None),
        "people": (_sides(few), None),
        "ten times as many": (_sides(many), None),
        "people, k of 50": (_sides(few), 50),
        "people in one file": ([_written("people", people)], None),
        "200 more columns": (wide, None),
        "one column, one file": ([_written("names", _full_names(people))], None),
        "firms": (_sides(sets.firms(options.sized(10_000), options.sized(100_000))), None),
        "texts of 300": (_sides(_texts(options.sized(30_000), 300)), None),
        "texts of 5,000": (_sides(_texts(options.sized(5_000), 5_000)), None),
        "texts in one file": ([_written("texts", _stacked(_texts(options.sized(2_000), 5_000)))], None),
    }


def _fitted(units: pd.DataFrame, measured: pd.Series, which: int) -> pd.Series:
    """By least squares of the log errors. Units rise together, so each cost is also held lightly to its present one."""
    now = np.log([costs.COSTS[unit][which] for unit in units])

    def errors(logs: np.ndarray) -> np.ndarray:
        return np.append(np.log(units @ np.exp(logs) / measured), 0.2 * (logs - now))

    return pd.Series(np.exp(least_squares(errors, now).x), units.columns)


def _side_by_side(commands: dict[str, Command], repeats: int) -> Iterator[Row]:
    """They take turns. Each has its medians, and how many times those of the first they are."""
    rows = [{"command": name, **_cost(command)} for _ in range(repeats) for name, command in commands.items()]
    medians = pd.DataFrame(rows).groupby("command", sort=False).median()
    yield from medians.join((medians / medians.iloc[0]).add_prefix("times the ")).reset_index().to_dict("records")


def _cost(command: Command) -> dict[str, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return asdict(cost_of(*command)) | {"cpu_seconds": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before}


def _f1(folder: Path) -> float:
    result = _read(RESULT)
    if "cluster_id" in result:
        pairs = result.merge(result, on="cluster_id").query("id_x < id_y")[["id_x", "id_y"]]
        found, true = ({*table.itertuples(index=False, name=None)} for table in (pairs, _read(folder / "matches.csv")))
        return 2 * len(found & true) / (len(found) + len(true))
    return erl_core.evaluate(result[["a_id", "b_id"]], folder / "matches.csv").f1


def _link(folder: Path) -> Command:
    return [*ERLINK, "link", *_sides(folder), "--out", RESULT]


def _dedupe(file: Path) -> Command:
    return [*ERLINK, "dedupe", file, "--out", RESULT]


def _texts(size: int, characters: int) -> Path:
    return sets.made(sets.MADE / f"texts-{size}-{characters}", None, lambda: texts(size, characters))


def _sides(folder: Path) -> list[Path]:
    return [folder / "a.csv", folder / "b.csv"]


def _stacked(folder: Path) -> pd.DataFrame:
    return pd.concat(map(_read, _sides(folder)), ignore_index=True)


def _full_names(people: pd.DataFrame) -> pd.DataFrame:
    return people[["id"]].assign(name=(people["given_name"] + " " + people["surname"]).str.strip())


def _widened(table: pd.DataFrame) -> pd.DataFrame:
    amounts = np.random.default_rng(len(table) + ord(table["id"][0][0])).lognormal(3, 1, (len(table), 200)).round(2)
    return table.join(pd.DataFrame(amounts).add_prefix("amount "))


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def _written(name: str, table: pd.DataFrame) -> Path:
    table.to_csv(path := FOLDER / f"{name}.csv", index=False)
    return path
