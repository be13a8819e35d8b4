"""The pairs that each round's network learns from."""

import numpy as np
from scipy.special import expit

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Rows
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.comparison.default import CLASH, column
from erl_core.linkage.comparison.outcomes import Outcomes
from erl_core.linkage.scoring.auto import fitting
from erl_core.linkage.scoring.auto.measures import Measures, profiles
from erl_core.linkage.scoring.auto.model import is_live
from erl_core.linkage.scoring.auto.network import Network, Prior
from training.examples import Example
from training.fitting import Drawn

MOST_PAIRS = 900
"""Of each task."""
FEW_MATCHES = 15
"""A task's loss is over its matches, as F1 is, plus so many."""
RELATIVES = 5
"""Taking two people whose names clash for one costs so many times what another error does."""


def for_first_round(example: Example) -> Drawn:
    sample = example.sample
    rows, weight = _drawn(
        example, np.arange(len(example.match)), np.maximum(example.match, 1 / (1 + place_in_group(sample.pairs.a)))
    )
    outcomes = Outcomes(sample.outcomes, rows)
    measures = Measures.of(sample.columns, outcomes, sample.columns.patterns(outcomes))
    facts = profiles(sample.columns, sample.sizes.one_file)
    return Drawn(
        measures, facts, {"nothing": np.zeros(len(rows))}, np.zeros((0, len(rows))), example.match[rows], weight
    )


def for_second_round(example: Example, first: Network) -> Drawn | None:
    """None if no pair is live."""
    sample = example.sample
    fit = fitting.fit(sample, Prior(first=first, second=first))
    odds = fit.odds(sample.outcomes)
    if not len(live := np.flatnonzero(is_live(odds))):
        return None
    standing, match = fit.standing(sample.pairs[live], odds[:, live]), example.match[live]
    measures, signs, beliefs = fit.second_inputs(sample.pairs.a[live], Outcomes(sample.outcomes, live), standing)
    doubt = np.abs(expit(standing.beliefs / 2) - match).max(axis=0)
    rows, weight = _drawn(example, live, 0.02 + 0.2 * match + doubt)
    some = measures[rows]
    measures = Measures([{name: v.astype(np.float16) for name, v in own.items()} for own in some.values], some.filled)
    signs = {name: v[rows].astype(np.float16) for name, v in signs.items()}
    return Drawn(measures, fit.facts, signs, beliefs[:, rows], match[rows], weight)


def _drawn(example: Example, among: Rows, interest: Floats) -> tuple[Rows, Floats]:
    """Some pairs, the interesting ones more often, with weights that undo this."""
    columns, outcomes = example.sample.columns, example.sample.outcomes
    names = [column(name, CLASH) for name, kind in zip(columns.names, columns.kinds, strict=True) if kind is Kind.NAME]
    cost = np.where(outcomes[names].to_numpy(bool).any(axis=1) & (example.match == 0), RELATIVES, 1)[among]
    chance = np.minimum(interest * MOST_PAIRS / interest.sum(), 1)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
    return rows, cost[rows] / chance[rows] / (example.match.sum() + FEW_MATCHES)
