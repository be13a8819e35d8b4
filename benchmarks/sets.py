"""The public sets and the generated files, with their truth and their splits."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.made.firms import firms as made_firms
from benchmarks.made.people import people as made_people
from benchmarks.outcome import OUT
from corpora.catalogue import DATA
from erl_core.domain.labels import Labels
from erl_core.intake.example import Example

MADE = OUT / "made"
SEEDS = (42, 43, 44)


@dataclass(frozen=True, eq=False)
class BenchmarkSet:
    """Tables of text with an `id` column. With one file, b is None."""

    a: pd.DataFrame
    b: pd.DataFrame | None
    truth: Labels
    name: str = ""

    def halves(self, seed: int) -> tuple[pd.Index, pd.Index]:
        """The A ids of the training half, in random order, and of the test half."""
        ids = pd.Index(self.a["id"])[np.random.default_rng(seed).permutation(len(self.a))]
        return ids[: len(ids) // 2], ids[len(ids) // 2 :]


def load(folder: Path | str) -> BenchmarkSet:
    """A public set by its name, or any folder in the same layout."""
    path = DATA / folder
    if not path.is_dir():
        sys.exit(f"{path} is missing. docs/benchmarks.md says where to get it; set ERLINK_DATA to its parent.")
    tables = {file.stem: pd.read_csv(file, dtype=str, keep_default_na=False) for file in path.glob("*.csv")}
    a = tables["a" if "a" in tables else "records"]
    truth = Labels(tables["matches"].assign(match=True, origin="import"), pd.Index(a["id"]))
    return BenchmarkSet(a, tables.get("b"), truth, path.name)


def people(size: int, *, households: bool = False, overlap: float = 0.8, tools: Path | None = None) -> Path:
    """The folder of two person files, made on first use by the project's generator or by the one among the `tools`."""
    folder = (OUT if tools else MADE) / f"people-{size}-{overlap}{'-households' * households}"
    script = tools and [
        tools / "make_people.py",
        str(size),
        folder,
        f"--overlap={overlap}",
        *["--households"] * households,
    ]
    return made(folder, script, lambda: made_people(size, households=households, overlap=overlap))


def firms(typed: int, register: int, *, tools: Path | None = None) -> Path:
    """Likewise for typed names of firms, and the register that half of them are in."""
    folder = (OUT if tools else MADE) / f"firms-{typed}-{register}"
    script = tools and [tools / "make_firms.py", str(typed), str(register), folder]
    return made(folder, script, lambda: made_firms(typed, register))


def made(folder: Path, script: list[Path | str] | None, generate: Callable[[], Example]) -> Path:
    if (folder / "matches.csv").exists():
        return folder.resolve()
    if script:
        subprocess.run([sys.executable, *script], check=True)
    else:
        example = generate()
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in (("a", example.a), ("b", example.b), ("matches", example.truth)):
            table.to_csv(folder / f"{name}.csv", index=False)
    return folder.resolve()
