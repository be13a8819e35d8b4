"""Decides whether a fine-tuned model has earned the place of the model in force."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.domain.stages import Floats, Mask
from erl_core.linkage.known import known_truth, with_partners

FEWEST_LABELS = 100
SAMPLES = 2_000
MARGIN = 0.001
"""The least fall in the mean Brier score that is a win. Making near certainties nearer is not worth a transformer."""
CHANCE = 0.05
"""The level of the sign test by which a challenger makes more wrong decisions."""
PAIR = ["a_id", "b_id"]


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["adopted", "kept", "too few"]
    message: str
    cases: int = 0
    wins: float = 0
    """The share of bootstrap samples in which the challenger has the lower Brier score, by the margin."""
    errors_before: int = 0
    errors_after: int = 0
    brier_before: float = 0
    brier_after: float = 0


def graded(run: Run, labels: Labels) -> pd.DataFrame:
    """For each labelled case of the run, `wrong` (its decision contradicts the labels) and `brier`.

    The Brier score adds the squared shortfall of the most probable partner to the square of the most probable
    non-partner. A pair that nobody judged counts for nothing.
    """
    cases = run.cases.loc[run.cases["a_id"].isin(labels.a_ids), PAIR].astype("str")
    ids = pd.Index(cases["a_id"])
    # Pairs outside the blocks have no held-out measure.
    pairs = run.candidates.loc[
        run.candidates["a_id"].isin(ids) & (run.candidates["block_rank"] > 0), [*PAIR, "probability"]
    ]
    pairs = pairs.astype({"a_id": "str", "b_id": "str"})
    truth = known_truth(pairs, labels, run.one_file)

    def highest(value: int) -> Floats:
        return pairs[truth == value].groupby("a_id")["probability"].max().reindex(ids, fill_value=0).to_numpy(float)

    matchable = ids.isin(with_partners(labels, run.one_file))
    brier = matchable * (1 - highest(1)) ** 2 + highest(0) ** 2
    return pd.DataFrame({"wrong": wrong_decisions(cases, labels, run.one_file), "brier": brier}, index=ids)


def wrong_decisions(cases: pd.DataFrame, labels: Labels, one_file: bool = False) -> Mask:
    """Whether each case is linked to a known non-partner, or unlinked though it has a partner."""
    missed = cases["a_id"].isin(with_partners(labels, one_file))
    return np.where(cases["b_id"] == "", missed, known_truth(cases, labels, one_file) == 0)


def too_few(labelled: int) -> Verdict | None:
    if labelled >= FEWEST_LABELS:
        return None
    return Verdict(
        "too few",
        f"Too few labels to tell whether it is better, so the model in force stays. A comparison needs {FEWEST_LABELS} "
        f"labelled records and there are {labelled}: label {FEWEST_LABELS - labelled} more records.",
    )


def judge(before: pd.DataFrame, after: pd.DataFrame, confidence: float, seed: int) -> Verdict:
    """Compare two graded runs on the same resamples of their cases.

    Wrong decisions are too rare to separate two good models, so the contest is on the Brier score, which also sees a
    doubt turn into a certainty. One that makes more wrong decisions than chance explains loses whatever its score.
    """
    size = len(before)
    gain = (before["brier"] - after["brier"]).to_numpy()
    rng = np.random.default_rng(seed)
    wins = float(np.mean([rng.choice(gain, size).mean() > MARGIN for _ in range(SAMPLES)])) if size else 0.0
    errors = int(before["wrong"].sum()), int(after["wrong"].sum())
    briers = (float(table["brier"].sum() / max(size, 1)) for table in (before, after))
    facts = (
        f"It won {wins:.0%} of the bootstrap samples of {size:,} held-out labels, where {confidence:.0%} is needed, "
        f"and decided {errors[1]:,} of them wrongly against {errors[0]:,} before."
    )
    if verdict := too_few(size):
        outcome, message = verdict.outcome, verdict.message
    elif wins >= confidence and not _errs_more(before["wrong"].to_numpy(), after["wrong"].to_numpy()):
        outcome, message = "adopted", f"It is better, and was adopted. {facts}"
    else:
        outcome, message = "kept", f"It is not clearly better, so the model in force stays. {facts}"
        if 0.55 < wins < confidence < 1:
            # The lead, in standard errors, grows with the root of the number of labels.
            needed = size * (NormalDist().inv_cdf(confidence) / NormalDist().inv_cdf(wins)) ** 2
            message += f" If its lead is real, about {math.ceil(needed - size):,} more labels would show it."
    return Verdict(outcome, message, size, wins, *errors, *briers)


def _errs_more(before: Mask, after: Mask) -> bool:
    """Between equal rivals, a case that only one gets wrong is the toss of a coin."""
    from scipy.special import bdtr  # Runs without fine-tuning need not wait for it.

    return bool(bdtr(np.sum(before > after), np.sum(before != after), 0.5) < CHANCE)
