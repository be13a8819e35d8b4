"""The rates at other thresholds, by the same evidence and the same arithmetic as at the one in use."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from erl_core.domain.results import DecidedBy
from erl_core.evaluation.evidence import Evidence

FINE = (0.01, *(np.arange(1, 20) / 20), 0.99)
COARSE = (0.1, 0.3, 0.5, 0.7, 0.9)
"""For one file, which must be clustered again at each."""


def threshold_rows(results: Iterable[tuple[float, Evidence]]) -> pd.DataFrame:
    table = pd.DataFrame({"threshold": threshold, **evidence.overall.flat()} for threshold, evidence in results)
    correct = table["links"] * (1 - table["flr"].fillna(0))
    return table.assign(correct=correct, matchable=correct / (1 - table["mmr"]))


def at_thresholds(
    evidence: Evidence, in_use: float, judge: Callable[[pd.DataFrame], Evidence], thresholds: Iterable[float] = FINE
) -> Iterator[tuple[float, Evidence]]:
    """For two files. Each record keeps its decision or gets the opposite one, so `judge` is asked only once.

    What a rule decided stays, and so does a record that passed the threshold but lost its partner to another.
    """
    cases = evidence.cases
    linked, probability = cases["links"].to_numpy() > 0, cases["probability"].to_numpy()
    free = (cases["decided_by"] != DecidedBy.RULE).to_numpy()
    gains = free & ~linked & (cases["best_b_id"] != "").to_numpy() & (probability < in_use)
    risk = np.where(linked, probability, 1 - probability)
    opposite = judge(cases.assign(b_id=cases["best_b_id"].where(~linked, ""), risk=risk))
    counts = evidence.errors.columns.intersection(["links", "false", "missed", "false_at_most", "missed_at_most"])
    for threshold in sorted({*thresholds, in_use}):
        # Compared in the probabilities' own precision, as the linker does: in float32, 0.7 lies just below 0.7.
        passes = probability >= probability.dtype.type(threshold)
        turned = gains & passes if threshold <= in_use else free & linked & ~passes
        here = turned[evidence.errors.index]
        errors = {name: np.where(here, opposite.errors[name], evidence.errors[name]) for name in counts}
        moved = cases.assign(links=(linked ^ turned).astype(np.int8))
        yield threshold, replace(evidence, cases=moved, errors=evidence.errors.assign(**errors))
