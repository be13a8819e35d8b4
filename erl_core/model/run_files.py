"""A run as a folder: Parquet tables that DuckDB can query in place, the model, and run.json."""

import filecmp
import json
import shutil
from pathlib import Path

import pandas as pd

from erl_core.domain.questions import Survey
from erl_core.domain.results import Model, Run
from erl_core.domain.stages import Compared, Pairs
from erl_core.domain.threads import in_threads
from erl_core.model.saving import COMPARISONS, comparisons_of, load_model, save_model

ROW_GROUP = 65_536
OUTCOMES = 6
"""Raise this when the outcomes or the memo change, so that those of older runs are not reused."""
UNIQUE = ("probability", "gap", "risk", "_b")
_MEMO = "memo/arrays.npz"


def write_run(run: Run, folder: Path, compared_in: Path | None = None) -> None:
    """Write cases.parquet, candidates.parquet, learned_from.parquet, compared.parquet, memo/, model/ and run.json,
    and the surveys.

    `compared_in` is the folder that the run's comparisons were read from.
    """
    save_model(run.model, folder / "model")
    learned_from = pd.DataFrame({"a_id": run.learned_from}, dtype="str")
    tables = {"candidates": run.candidates, "cases": run.cases, "learned_from": learned_from}
    if run.compared is not None and comparisons_of(run.model.state) == COMPARISONS:  # Else no refit can use them.
        save_model(Model(run.settings, run.compared.memo), folder / "memo")
        if compared_in:
            _share(compared_in, folder, "compared.parquet")
            if filecmp.cmp(compared_in / _MEMO, folder / _MEMO, shallow=False):
                _share(compared_in, folder, _MEMO)
        else:
            outcomes, pairs = run.compared.outcomes, run.compared.pairs
            rows = pd.DataFrame({"_a": pairs.a, "_b": pairs.b}, index=outcomes.index)
            tables["compared"] = pd.concat([outcomes, rows], axis=1)
    for number, survey in enumerate(run.surveys):
        about = {"columns": survey.columns, "share": survey.share, "one_file": survey.one_file}
        save_model(Model(run.settings, about), folder / f"survey-{number}")
        tables |= {f"survey-{number}/pairs": survey.pairs, f"survey-{number}/outcomes": survey.outcomes}
    list(in_threads(lambda name: write_run_table(tables[name], folder / f"{name}.parquet"), tables))
    facts = {"threshold": run.threshold, "one_file": run.one_file, "figures": run.figures, "notes": run.notes}
    facts["comparisons"] = OUTCOMES
    (folder / "run.json").write_text(json.dumps(facts, default=lambda value: value.tolist()), encoding="utf-8")


def _share(earlier: Path, folder: Path, name: str) -> None:
    """A run's files never change in place, so one copy can serve many runs, until the last has gone."""
    (folder / name).unlink(missing_ok=True)
    try:
        (folder / name).hardlink_to(earlier / name)
    except OSError:  # The folders are on two disks, or on one without hard links.
        shutil.copyfile(earlier / name, folder / name)


def write_run_table(table: pd.DataFrame, path: Path) -> None:
    # Ids and scores seldom repeat within a row group, and building dictionaries of them is most of the time.
    repeating = [name for name in table if not name.endswith("_id") and name not in UNIQUE]
    table.to_parquet(path, index=False, row_group_size=ROW_GROUP, use_dictionary=repeating)


def read_run(folder: Path) -> Run:
    """The run without its comparisons and surveys, which `read_compared` and `read_surveys` give."""
    facts = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    return Run(
        load_model(folder / "model"),
        pd.read_parquet(folder / "cases.parquet"),
        pd.read_parquet(folder / "candidates.parquet"),
        facts["threshold"],
        facts["one_file"],
        read_learned_from(folder),
        facts["figures"],
        tuple(facts["notes"]),
    )


def read_learned_from(folder: Path) -> pd.Index:
    return pd.Index(pd.read_parquet(folder / "learned_from.parquet")["a_id"])


def has_surveys(folder: Path) -> bool:
    """A run has none if it applied a model, or is of an earlier release."""
    return (folder / "survey-0").exists()


def read_surveys(folder: Path) -> tuple[Survey, ...]:
    return tuple(
        Survey(*(pd.read_parquet(own / f"{name}.parquet") for name in ("pairs", "outcomes")), **load_model(own).state)
        for own in sorted(folder.glob("survey-*"))
    )


def read_compared(folder: Path) -> Compared | None:
    """None if the run kept none, or if an earlier release made them, which measured less."""
    facts = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    if facts.get("comparisons") != OUTCOMES or not (folder / "compared.parquet").exists():
        return None
    outcomes = pd.read_parquet(folder / "compared.parquet")
    pairs = Pairs(outcomes.pop("_a").to_numpy(), outcomes.pop("_b").to_numpy())
    return Compared(pairs, outcomes, load_model(folder / "memo").state)
