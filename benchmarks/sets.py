"""The public sets and the generated person files, with their truth and their splits."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.outcome import OUT
from erl_core.domain.labels import Labels

DATA = Path(os.environ.get("ERLINK_DATA", Path(__file__).parents[2] / "shared" / "data"))
TOOLS = DATA.parent / "tools"
SEEDS = (42, 43, 44)


@dataclass(frozen=True, eq=False)
class BenchmarkSet:
    """Tables of text with an `id` column. With one file, b is None."""

    a: pd.DataFrame
    b: pd.DataFrame | None
    truth: Labels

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
    return BenchmarkSet(a, tables.get("b"), truth)


def people(size: int, *, households: bool = False, overlap: float = 0.8) -> Path:
    """The folder of two generated person files, made on first use."""
    folder = OUT / f"people-{size}-{overlap}{'-households' * households}"
    if not (folder / "matches.csv").exists():
        options = [f"--overlap={overlap}", *["--households"] * households]
        subprocess.run([sys.executable, TOOLS / "make_people.py", str(size), folder, *options], check=True)
    return folder.resolve()
