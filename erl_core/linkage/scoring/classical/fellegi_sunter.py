"""Fellegi and Sunter's model: agreement vectors as a mixture of matches and non-matches, fitted by EM."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.odds import expit, logit
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Compared, Comparer, Floats, Pairs, Progress, Rows, Scores, State, silent
from erl_core.linkage.comparison.agreement import LEVELS

THRESHOLD = 0.9
TOLERANCE = 1e-8
"""EM has converged when no parameter moves by more than this."""
MOST_STEPS = 20_000
CHANGED_STEPS, FEWEST_CHANGED = 100, 10
RANDOM_PAIRS = 50_000
PRIOR = 0.1
"""A tenth of a pair at every level, so that a level never seen in one class does not get an infinite weight."""


@dataclass(frozen=True)
class FellegiSunterScorer:
    review_from: float
    threshold: float
    comparer: Comparer
    seed: int

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        progress("Fitting by EM", 0)
        a, b, rng = len(inputs.a), len(inputs.b), np.random.default_rng(self.seed)
        drawn = Pairs(rng.integers(a, size=RANDOM_PAIRS), rng.integers(b, size=RANDOM_PAIRS))
        turned = inputs.one_file & ((drawn.a == drawn.b) | np.isin(Pairs(drawn.b, drawn.a).keys, compared.pairs.keys))
        others = self.comparer.compare(inputs, drawn[~turned & ~np.isin(drawn.keys, compared.pairs.keys)])
        state = fit_mixture(compared.outcomes.to_numpy(), others.to_numpy(), a * b / RANDOM_PAIRS)
        return state | fit_changed(state, compared.outcomes.to_numpy(), compared.pairs.a, a * b)

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        levels = outcomes.to_numpy()
        weights = _weights(state["m"], state["u"], levels)
        if "changed" in state:
            other = _weights(state["changed"], state["u"], levels)
            likelier = other.sum(axis=1) + np.log(state["changed_odds"]) > weights.sum(axis=1)
            weights[likelier] = other[likelier]
        return pd.DataFrame(weights, columns=outcomes.columns)

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        log_ratio = _log_ratio(state, compared.outcomes.to_numpy())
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


def fit_mixture(levels: Rows, others: Rows | None = None, weight: float = 1.0) -> State:
    """m and u for each field and level, and the share of pairs that match. A blank counts for neither class.

    Candidates are chosen for agreeing, so among them alone u comes out far too high, and a match that differs in a few
    fields looks like any other candidate. `others` is a sample of the pairs that are no candidates, each of which
    stands for `weight` non-matches.
    """
    (_, counts, holds), fields = _patterns(levels), levels.shape[1]
    others = levels[:0] if others is None else others
    apart, rest = weight * (others[:, :, None] == np.arange(len(LEVELS))).sum(axis=0), weight * len(others)

    def shares(pairs: Floats, beside: Floats | float = 0.0) -> Floats:
        totals = (pairs @ holds).reshape(fields, -1) + beside + PRIOR
        return totals / totals.sum(axis=1, keepdims=True)

    m, u, share = (
        np.tile([0.1, 0.1, 0.8], (fields, 1)),
        shares(counts, apart),
        0.1 * counts.sum() / (counts.sum() + rest + PRIOR) + 1e-12,
    )
    steps, moved = 0, np.inf
    while moved > TOLERANCE and steps < MOST_STEPS:
        matches = counts * expit(holds @ np.log(m / u).ravel() + logit(share))
        before = np.append([m, u], share)
        m, u = shares(matches), shares(counts - matches, apart)
        share = (matches.sum() + PRIOR) / (counts.sum() + rest + 2 * PRIOR)
        steps, moved = steps + 1, np.abs(np.append([m, u], share) - before).max()
    if m[:, 0].sum() > u[:, 0].sum():  # The classes have no names of their own: the one that differs less is "match".
        m, u, share = u, m, 1 - share
    return {"m": m, "u": u, "share": float(share), "steps": steps, "converged": bool(moved <= TOLERANCE)}


def fit_changed(state: State, levels: Rows, case: Rows, pairs: int) -> State:
    """A second class of matches, in which several fields differ together, as the parts of an address do after a move.

    One class with independent fields cannot hold both, and EM then leaves these out. They are looked for among the
    records that the first class leaves without a partner, and must agree far beyond chance in the other fields.
    """
    u, first = state["u"], _weights(state["m"], state["u"], levels).sum(axis=1) + logit(state["share"])
    left = levels[~np.isin(case, case[first > 0])]
    patterns, counts, holds = _patterns(left)
    m, share = np.tile([0.45, 0.1, 0.45], (len(u), 1)), state["share"] / 10
    for _ in range(CHANGED_STEPS):
        matches = counts * expit(_weights(m, u, patterns).sum(axis=1) + logit(share))
        totals = (matches @ holds).reshape(len(u), -1) + PRIOR
        m, share = totals / totals.sum(axis=1, keepdims=True), (matches.sum() + PRIOR) / (pairs + 2 * PRIOR)
    # Relatives and neighbours also agree in some fields and differ in others, but those fields do not single one out.
    evidence = (m * np.log(m / u)).sum()
    if share * pairs < FEWEST_CHANGED or share > state["share"] / 2 or evidence + logit(share) < logit(THRESHOLD):
        return {}
    return {"changed": m, "changed_odds": float(share / state["share"])}


def _patterns(levels: Rows) -> tuple[Rows, Floats, Floats]:
    """The distinct agreement vectors, their counts, and a column of 0 or 1 for each field and level."""
    seen = pd.DataFrame(levels).value_counts().sort_index()
    patterns = seen.index.to_frame().to_numpy(np.int8)
    holds = (patterns[:, :, None] == np.arange(len(LEVELS))).reshape(len(patterns), levels.shape[1] * len(LEVELS))
    return patterns, seen.to_numpy(float), holds.astype(float)


def _log_ratio(state: State, levels: Rows) -> Floats:
    ratio = _weights(state["m"], state["u"], levels).sum(axis=1)
    if "changed" not in state:
        return ratio
    changed = _weights(state["changed"], state["u"], levels).sum(axis=1) + np.log(state["changed_odds"])
    return np.logaddexp(ratio, changed)


def _weights(m: Floats, u: Floats, levels: Rows) -> Floats:
    # A blank is level -1, which picks the added last column of zeros.
    return np.pad(np.log(m / u), ((0, 0), (0, 1)))[np.arange(len(m)), levels]


def _doubts(state: State) -> tuple[str, ...]:
    if len(state["m"]) < 3:
        return ("With fewer than three fields, EM cannot tell m from u reliably. Pair more fields, or use auto.",)
    if not state["converged"]:
        return (f"EM had not converged after {MOST_STEPS:,} steps, so the fields barely tell matches from others.",)
    return ()
