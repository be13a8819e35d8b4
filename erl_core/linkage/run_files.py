"""A run as a folder: Parquet tables that DuckDB can query in place, the model, and run.json."""

import json
from pathlib import Path

import pandas as pd

from erl_core.domain.results import Run
from erl_core.domain.stages import Compared, Pairs
from erl_core.linkage.saving import load_model, save_model

ROW_GROUP = 65_536


def write_run(run: Run, folder: Path) -> None:
    """Write cases.parquet, candidates.parquet, learned_from.parquet, compared.parquet, model/ and run.json."""
    save_model(run.model, folder / "model")
    learned_from = pd.DataFrame({"a_id": run.learned_from}, dtype="str")
    tables = {"cases": run.cases, "candidates": run.candidates, "learned_from": learned_from}
    if run.compared is not None:
        tables["compared"] = run.compared.outcomes.assign(_a=run.compared.pairs.a, _b=run.compared.pairs.b)
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False, row_group_size=ROW_GROUP)
    facts = {"threshold": run.threshold, "one_file": run.one_file, "figures": run.figures, "notes": run.notes}
    (folder / "run.json").write_text(json.dumps(facts, default=lambda value: value.tolist()), encoding="utf-8")


def read_run(folder: Path) -> Run:
    """The run without its comparisons, which `read_compared` gives."""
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


def read_compared(folder: Path) -> Compared | None:
    if not (folder / "compared.parquet").exists():
        return None
    outcomes = pd.read_parquet(folder / "compared.parquet")
    return Compared(Pairs(outcomes.pop("_a").to_numpy(), outcomes.pop("_b").to_numpy()), outcomes)
