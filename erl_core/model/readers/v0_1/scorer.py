"""One kind of evidence, with competition that is fitted afresh to the files at hand."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.odds import expit
from erl_core.domain.records import Inputs
from erl_core.domain.stages import (
    Arrays,
    Compared,
    Comparer,
    Excerpt,
    Floats,
    Pairs,
    Progress,
    Rows,
    Scores,
    State,
    silent,
)
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.comparison.outcomes import as_arrays
from erl_core.linkage.scoring.auto.agreement import Patterns, patterns
from erl_core.linkage.scoring.auto.competition import EXTREME, Sizes, compete, message, stand_alone
from erl_core.linkage.scoring.auto.mixture import Mixture
from erl_core.linkage.scoring.auto.overlap import compete_checked
from erl_core.linkage.scoring.auto.scorer import other_fields
from erl_core.linkage.scoring.auto.self_taught import SelfTaught
from erl_core.model.readers.v0_2.corrections import LinearWithTrees

NEGLIGIBLE = -12.0
"""A pair with lower log odds than this, before any competition, takes no part in it."""
PARTNERED, UNCLAIMED = 20.0, 0.5
"""A lone record's odds of having a partner, and the factor on them that a sure match must survive.

Both were chosen on the two-file sets of the stored-models benchmark.
"""
REPEAT = 0.05
"""The factor by which each further partner is less likely. A batch starts from the same."""


class ScorerAsThen:
    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        raise NotImplementedError

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        a, b, is_text = max(len(inputs.a), 1), max(len(inputs.b), 1), "text" in state
        sizes = Sizes(a, b, max(len(compared.pairs), 1) if is_text else a * b, inputs.one_file)
        evidence = _evidence(state, compared.outcomes)
        order = (evidence + np.log(min(a, b) / sizes.pairs)).astype(np.float32)
        live = order > NEGLIGIBLE
        pairs, rule = compared.pairs[live], compete_checked if is_text else stand_alone if inputs.one_file else compete
        beliefs = rule(pairs, evidence[live], sizes)
        order[live], any_partner = beliefs.log_odds, np.zeros(len(inputs.a))
        any_partner[pairs.a] = beliefs.any_partner
        if "correction" in state:
            order[live] = log_odds = _corrected(state, pairs, compared.outcomes[live], evidence[live], beliefs.log_odds)
            # The chance of any partner lies between that of independent candidates and that of exclusive ones.
            independent = -np.expm1(-np.bincount(pairs.a, np.logaddexp(0, log_odds), len(inputs.a)))
            any_partner = (independent + np.minimum(np.bincount(pairs.a, expit(log_odds), len(inputs.a)), 1)) / 2
        order = _from_first_row(compared.pairs, order) if inputs.one_file else order
        figures = {"share_with_partner": float(any_partner.sum() / a)}
        return Scores(expit(order), order=order, any_partner=any_partner, figures=figures)

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        if "text" in state:
            return SelfTaught(**state["text"]).by_field(outcomes)
        mixture, found = _mixture(state, outcomes)
        return pd.DataFrame(mixture.by_field(found)[:, :-1], columns=state["mixture"]["fields"])


@dataclass(frozen=True, eq=False)
class AloneAsThen:
    """The model does not hold how many records have a partner, and one record cannot show it. Most are taken to."""

    comparer: Comparer
    k: int
    state: State
    reads_cells = True

    def compare(self, inputs: Inputs, pairs: Pairs) -> Arrays:
        return as_arrays(self.comparer.compare(inputs, pairs))

    def score(self, inputs: Inputs, pairs: Pairs, outcomes: Arrays, excerpt: Excerpt) -> tuple[Scores, Arrays]:
        table = pd.DataFrame(outcomes)
        evidence, case = _evidence(self.state, table), pairs.a
        # Evidence of text was measured against the candidates, and any other against all of B.
        among = min(self.k, excerpt.total) if "text" in self.state else excerpt.total
        log_odds = evidence + np.log(PARTNERED / max(among, 1))
        if not excerpt.one_file:
            log_odds += np.log(message(case, np.exp(np.minimum(log_odds, 5 * EXTREME), dtype=float), REPEAT)[0])
        if "correction" in self.state:
            unrivalled = Pairs(case, np.arange(len(case)))
            log_odds = _corrected(self.state, unrivalled, table, evidence, log_odds)
        weights = as_arrays(ScorerAsThen().weights(self.state, table))
        return Scores(expit(log_odds), order=log_odds, unclaimed=UNCLAIMED), weights


def _evidence(state: State, outcomes: pd.DataFrame) -> Floats:
    try:
        if "text" in state:
            return SelfTaught(**state["text"]).evidence(outcomes)
        mixture, found = _mixture(state, outcomes)
    except KeyError:
        raise other_fields() from None
    return mixture.evidence(found)


def _from_first_row(pairs: Pairs, log_odds: Floats) -> Floats:
    """A pair that is a candidate of both its records counts as the earlier one scored it."""
    _, first, same = np.unique(Pairs(*np.sort([pairs.a, pairs.b], axis=0)).keys, return_index=True, return_inverse=True)
    return log_odds[first[same]]


def _mixture(state: State, outcomes: pd.DataFrame) -> tuple[Mixture, Patterns]:
    saved = dict(state["mixture"])
    found = patterns(outcomes, saved.pop("fields"), saved.pop("log_chance"))
    return Mixture(**saved), found


def _corrected(state: State, pairs: Pairs, outcomes: pd.DataFrame, evidence: Floats, log_odds: Floats) -> Floats:
    def standing(which: Rows) -> Floats:
        columns: list[Floats] = [log_odds[which] / 5]
        for rows in (pairs.a, pairs.b):
            margin = np.clip(evidence - best_rival(rows, evidence, -np.inf), -10, 10)[which]
            claims = np.bincount(rows, expit(evidence - 2), 1)[rows[which]]
            columns += [margin / 5, np.minimum(margin, 0) / 3, (margin >= 0) - 0.5, np.log1p(claims) - np.log(2)]
        return np.column_stack([*columns, (evidence - log_odds)[which].clip(-30, 30) / 10])

    return LinearWithTrees(**state["correction"]).corrected(outcomes, standing, log_odds)
