"""Fellegi and Sunter's model: agreement vectors as a mixture of matches and non-matches, fitted by EM."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Compared, Floats, Progress, Rows, Scores, State, silent
from erl_core.linkage.comparison.agreement import LEVELS

THRESHOLD = 0.9
TOLERANCE = 1e-8
"""EM has converged when no parameter moves by more than this."""
MOST_STEPS = 20_000
PRIOR = 0.1
"""A tenth of a pair at every level, so that a level never seen in one class does not get an infinite weight."""


@dataclass(frozen=True)
class FellegiSunterScorer:
    review_from: float
    threshold: float

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        progress("Fitting by EM", 0)
        return fit_mixture(compared.outcomes.to_numpy())

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(_weights(state["m"], state["u"], outcomes.to_numpy()), columns=outcomes.columns)

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        log_ratio = _weights(state["m"], state["u"], compared.outcomes.to_numpy()).sum(axis=1)
        probability = expit(log_ratio + logit(state["share"]))
        parameters = [
            {"field": field.name, "level": level, "m": float(m), "u": float(u)}
            for field, field_m, field_u in zip(inputs.fields, state["m"], state["u"], strict=True)
            for level, m, u in zip(LEVELS, field_m, field_u, strict=True)
        ]
        figures = {"parameters": parameters} | {name: state[name] for name in ("share", "steps", "converged")}
        return Scores(
            probability,
            self.threshold,
            order=log_ratio,
            review=(probability >= self.review_from) & (probability < self.threshold),
            figures={"fellegi_sunter": figures},
            notes=_doubts(state),
        )


def fit_mixture(levels: Rows) -> State:
    """m and u for each field and level, and the share of pairs that match. A blank counts for neither class."""
    seen = pd.DataFrame(levels).value_counts().sort_index()
    patterns, counts = seen.index.to_frame().to_numpy(np.int8), seen.to_numpy(float)
    fields = levels.shape[1]
    holds = (patterns[:, :, None] == np.arange(len(LEVELS))).reshape(len(patterns), fields * len(LEVELS)).astype(float)

    def shares(pairs: Floats) -> Floats:
        totals = (pairs @ holds).reshape(fields, -1) + PRIOR
        return totals / totals.sum(axis=1, keepdims=True)

    m, u, share = np.tile([0.1, 0.1, 0.8], (fields, 1)), shares(counts), 0.1
    steps, moved = 0, np.inf
    while moved > TOLERANCE and steps < MOST_STEPS:
        matches = counts * expit(holds @ np.log(m / u).ravel() + logit(share))
        before = np.append([m, u], share)
        m, u, share = shares(matches), shares(counts - matches), (matches.sum() + PRIOR) / (counts.sum() + 2 * PRIOR)
        steps, moved = steps + 1, np.abs(np.append([m, u], share) - before).max()
    if m[:, 0].sum() > u[:, 0].sum():  # The classes have no names of their own: the one that differs less is "match".
        m, u, share = u, m, 1 - share
    return {"m": m, "u": u, "share": float(share), "steps": steps, "converged": bool(moved <= TOLERANCE)}


def _weights(m: Floats, u: Floats, levels: Rows) -> Floats:
    # A blank is level -1, which picks the added last column of zeros.
    return np.pad(np.log(m / u), ((0, 0), (0, 1)))[np.arange(len(m)), levels]


def _doubts(state: State) -> tuple[str, ...]:
    if len(state["m"]) < 3:
        return ("With fewer than three fields, EM cannot tell m from u reliably. Pair more fields, or use auto.",)
    if not state["converged"]:
        return (f"EM had not converged after {MOST_STEPS:,} steps, so the fields barely tell matches from others.",)
    return ()
