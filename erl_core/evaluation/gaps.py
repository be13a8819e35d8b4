"""A small gap has two causes, which must not be taken for each other.

In a tie the runner-up has over half the best candidate's probability, and the decision is in doubt. In a sure
non-match no candidate is likely at all.
"""

import numpy as np
import pandas as pd

from erl_core.evaluation.rates import gap_quartile

DOUBT = 0.05
"""A chance below this is taken for none."""
STEP, REACH = 0.25, 6
"""Scores are binned by their odds, in steps of so many powers of ten, up to 10 ** REACH to one either way."""
KINDS = ["doubtful", "linked", "sure", "tie"]


def kinds(cases: pd.DataFrame) -> pd.Categorical:
    """Each case's kind, from its b_id, probability, gap and risk."""
    unlinked, probability = cases["b_id"] == "", cases["probability"]
    tests = {
        "sure": unlinked & (probability < DOUBT),
        "tie": (cases["gap"] < probability / 2) & (cases["risk"] >= DOUBT),
        "doubtful": unlinked,
    }
    codes = np.select(list(tests.values()), [KINDS.index(kind) for kind in tests], KINDS.index("linked"))
    return pd.Categorical.from_codes(codes, KINDS)


def quarters(cases: pd.DataFrame) -> pd.DataFrame:
    """For each gap quartile: its cases, gap_from, gap_to, sure non-matches, ties and expected errors."""
    kind = kinds(cases)
    flagged = cases[["gap", "risk"]].assign(quartile=gap_quartile(cases["gap"]), sure=kind == "sure", tie=kind == "tie")
    cuts = {"cases": ("gap", "size"), "gap_from": ("gap", "min"), "gap_to": ("gap", "max")}
    sums = {"sure": ("sure", "sum"), "ties": ("tie", "sum"), "errors": ("risk", "sum")}
    return flagged.groupby("quartile").agg(**cuts, **sums).reset_index()


def histograms(cases: pd.DataFrame) -> pd.DataFrame:
    """The cases of each measure ("gap", "probability"), bin and kind.

    A bin starts at `low`, which is log10 of the odds. The two outer bins hold all that lies beyond them.
    """
    tables, kind = {}, kinds(cases)
    for measure in ("gap", "probability"):
        value = cases[measure].to_numpy(float)
        low = np.floor(np.log10(value.clip(1e-12) / (1 - value).clip(1e-12)) / STEP) * STEP
        binned = pd.DataFrame({"low": low.clip(-REACH, REACH - STEP), "kind": kind})
        tables[measure] = binned.groupby(["low", "kind"], observed=True).size()
    return pd.concat(tables, names=["measure"]).reset_index(name="cases")


def examples(cases: pd.DataFrame, each: int) -> dict[str, np.ndarray]:
    """The rows of cases at even steps through each quartile, and of the ties that are most nearly equal."""
    gaps, rows = cases["gap"].to_numpy(), {}
    for number, part in enumerate(np.array_split(np.argsort(gaps, kind="stable"), 4), start=1):
        if len(part):
            rows[f"Q{number}"] = part[np.unique(((np.arange(each) + 0.5) * len(part) / each).astype(int))]
    if len(ties := np.flatnonzero(kinds(cases) == "tie")):
        rows["Real ties"] = ties[np.argsort(gaps[ties] / cases["probability"].to_numpy()[ties], kind="stable")[:each]]
    return rows
