"""Models that each release saved, with and without labels, applied to their own files by today's code."""

import argparse
import io
import os
import subprocess
import sys
import tarfile
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

import erl_core
from benchmarks import sets
from benchmarks.outcome import OUT, Outcome
from benchmarks.sets import BenchmarkSet

RELEASES = {"0.1.0": "6fcc26c", "0.2.0": "6bae8f2"}
FOLDER = OUT / "stored-models"
SMALL = (
    *("abt-buy", "bnf-medicines", "racing-drivers", "uk-addresses", "polling-ohio"),
    *("authors-mne", "citations-haematology", "uk-councils", "febrl3"),
    *("../cases/age-vs-dob", "../cases/placeholders", "../cases/shops", "../cases/websites"),
)
LABELLED, LOOKED_UP = 200, 100
KEPT, NEW_FALSE = 0.99, 0.01
"""The promise, as shares of the right links that the release made."""

_SAVE = """
import sys, pathlib, erl_core
folder, *files = sys.argv[1:]
run, labels = erl_core.link if files[1:] else erl_core.dedupe, pathlib.Path(folder, "labels.csv")
result = run(*files, labels=labels if labels.exists() else None)
result.save_model(folder + "/model")
# Labels lie on top of a result, and are no part of its model.
(run(*files, model=folder + "/model") if labels.exists() else result).write(folder + "/applied.csv")
"""


def code_of(release: str) -> Path:
    """The release's files, taken out of this repository's history on first use."""
    folder = FOLDER / release / "code"
    if not folder.exists():
        command = ["git", "archive", RELEASES[release], "erl_core"]
        archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


def saved_by(release: str, data: BenchmarkSet, files: list[Path], labelled: bool) -> Path | None:
    """The folder with the release's model and its result. None if the release refused the files."""
    folder = FOLDER / release / (f"{data.name}-labelled" if labelled else data.name)
    if not (folder / "applied.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        if labelled:
            asked = pd.DataFrame({"a_id": data.halves(sets.SEEDS[0])[0][:LABELLED]})
            labels = asked.merge(data.truth.matches, how="left")
            (labels if data.b is not None else labels.dropna()).to_csv(folder / "labels.csv", index=False)
        code = code_of(release)
        command = [sys.executable, "-c", _SAVE, folder, *files]
        done = subprocess.run(command, cwd=code, env=os.environ | {"PYTHONPATH": str(code)}, capture_output=True)
        if b"InputError" in done.stderr or b"Ambiguous" in done.stderr:
            return None
        if done.returncode:
            sys.exit(done.stderr.decode())
    return folder


def links_in(table: pd.DataFrame) -> set[tuple[str, str]]:
    """With one file, every pair in a cluster, from both ends."""
    if "cluster_id" in table:
        table = table.merge(table, on="cluster_id").rename(columns={"id_x": "a_id", "id_y": "b_id"})
        table = table[table["a_id"] != table["b_id"]]
    return {(a_id, b_id) for a_id, b_id in zip(table["a_id"], table["b_id"], strict=True) if b_id}


def figures(folder: Path, data: BenchmarkSet, files: list[Path]) -> dict[str, Any]:
    true = links_in(data.truth.matches)
    if data.b is None:
        true |= {(b_id, a_id) for a_id, b_id in true}
    then = links_in(pd.read_csv(folder / "applied.csv", dtype=str, keep_default_na=False))
    apply: Any = erl_core.dedupe if data.b is None else erl_core.link
    now, right = links_in(apply(*files, model=folder / "model").table), then & true
    result = {
        "right": len(right) // (2 if data.b is None else 1),
        "kept": len(right & now) / len(right) if right else 1.0,
        "new_false": len(now - then - true) / max(len(right), 1),
    }
    if data.b is not None and (asked := sorted(now & true)[:: len(now & true) // LOOKED_UP + 1]):
        records = data.a.set_index("id").loc[[a_id for a_id, _ in asked]].reset_index()
        found = erl_core.Index(files[1], model=folder / "model").lookup(records, n=1)
        result["lookups_lost"] = 1 - (found["verdict"] != "no match").sum() / len(asked)
    return result


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks stored-models", description=__doc__)
    parser.add_argument("--sets", nargs="+", default=SMALL, help="names or folders, or all")
    parser.add_argument("--releases", nargs="+", choices=RELEASES, default=list(RELEASES))
    options, rows = parser.parse_args(arguments), []
    every = sorted(truth.parent for truth in sets.DATA.parent.glob("*/*/matches.csv"))
    for name in every if options.sets == ["all"] else options.sets:
        data = sets.load(name)
        files = [(sets.DATA / name / f"{file}.csv").resolve() for file in (["records"] if data.b is None else "ab")]
        for release, labelled in product(options.releases, (False, True)):
            if folder := saved_by(release, data, files, labelled):
                rows.append({"release": release, "set": data.name, "labels": labelled} | figures(folder, data, files))
    table = pd.DataFrame(rows).sort_values(["release", "kept"])
    broken = table[(table["kept"] < KEPT) | (table["new_false"] > NEW_FALSE)]
    summary = {"least_kept": table["kept"].min(), "most_new_false": table["new_false"].max()}
    return Outcome([table], {"models": len(table), "broken": len(broken)} | summary)
