"""Evidence for records of short fields, such as people: a mixture of matches, decoys and random pairs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Rows, State
from erl_core.linkage.scoring.auto.agreement import (
    Patterns,
    level_shares,
    log_ratios,
    log_shares,
    patterns,
    starting_shares,
)
from erl_core.linkage.scoring.auto.within_file import Classes
from erl_core.linkage.threads import chunks, in_threads

PRIOR_MATCHES = 10
PRIOR_DECOYS = 100
MOST_ROUNDS = 60
HOPELESS = 2.0
"""A pair whose agreement is less surprising than this, in nats, belongs to no class."""


def match_classes(
    candidates: Patterns, case: Rows, cases: int, size: float, decoys: Classes, kinds: Sequence[Kind]
) -> tuple[Classes, Classes]:
    """EM over cases: one of a case's candidates is its partner, or none is. B has `size` records.

    The decoys were seen inside the files, where they cannot be matches. They may adapt to the pairs across the files,
    but not give way, or the matches would learn to look like relatives.
    """
    surprise = candidates.surprise.sum(axis=1)
    hopeful = surprise > HOPELESS
    indicators, surprise, case = candidates[hopeful].indicators(), surprise[hopeful], case[hopeful]
    start = first_matches(kinds, size)
    count = len(start)
    pseudo_counts = np.concatenate([PRIOR_MATCHES * start.shares, PRIOR_DECOYS * decoys.shares])
    shares, rates = np.concatenate([start.shares, decoys.shares]), np.concatenate([start.rates, decoys.rates])
    without_partner, before = 0.5, -np.inf
    for _ in range(MOST_ROUNDS):
        odds = np.exp(np.minimum(log_ratios(indicators, surprise, shares) + np.log(rates), 300))
        non_match = 1 + odds[:, count:].sum(axis=1)
        odds /= non_match[:, None]
        odds[:, :count] /= without_partner
        total = 1 + np.bincount(case, odds[:, :count].sum(axis=1), 1)
        odds[:, :count] /= total[case, None]
        odds[:, count:] *= np.maximum(1 - odds[:, :count].sum(axis=1, keepdims=True), 0)
        likelihood = np.log(total).sum() + np.log(non_match).sum()
        likelihood += cases * (np.log(without_partner) - size * rates[count:].sum())
        shares = level_shares(indicators, odds, pseudo_counts)
        rates = (odds.sum(axis=0) + 0.01) / (cases * size)
        rates[count:] = np.maximum(rates[count:], 0.7 * decoys.rates)
        without_partner = max(1 - rates[:count].sum() * size, 0.02)
        if abs(likelihood - before) < 2e-4 * cases:
            break
        before = likelihood
    fitted = Classes(shares, rates)
    return fitted[:count], fitted[count:]


def first_matches(kinds: Sequence[Kind], size: float) -> Classes:
    """Where EM starts: clean copies, careless copies, and people who moved. An address changes as a whole."""
    lasting = np.array([kind in (Kind.NAME, Kind.DATE) for kind in kinds])
    agrees = np.array([np.ones(len(kinds)), np.full(len(kinds), 0.8), np.where(lasting, 1, 0.2)])
    count = 3 if lasting.sum() > 1 and not lasting.all() else 2
    return Classes(starting_shares(agrees[:count]), np.array([0.35, 0.1, 0.05][:count]) / size)


def as_state(fields: Sequence[str], log_chance: Floats, matches: Classes, decoys: Classes) -> State:
    return {
        "fields": list(fields),
        "log_chance": log_chance,
        "match_shares": matches.shares,
        "match_weights": matches.rates / matches.rates.sum(),
        "decoy_shares": decoys.shares,
        "decoy_rates": decoys.rates,
    }


def evidence(state: State, outcomes: pd.DataFrame) -> Floats:
    """The log likelihood ratio of a match against a non-match, be that a decoy or a random pair."""

    def work(part: pd.DataFrame) -> Floats:
        match, decoy = _class_terms(state, patterns(part, state["fields"], state["log_chance"]))
        return (_log_sum(match) - _log_sum(np.column_stack([decoy, np.zeros(len(part))]))).astype(np.float32)

    return np.concatenate(list(in_threads(work, [outcomes.iloc[rows] for rows in chunks(len(outcomes), 50_000)])))


def weights(state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Each pair's evidence by field, under the class of match that fits it best."""
    pairs = patterns(outcomes, state["fields"], state["log_chance"])
    best = np.argmax(_class_terms(state, pairs)[0], axis=1)[:, None]
    by_field = log_shares(state["match_shares"])[best, np.arange(pairs.levels.shape[1]), pairs.levels] + pairs.surprise
    return pd.DataFrame(by_field[:, :-1], columns=state["fields"])


def _class_terms(state: State, pairs: Patterns) -> tuple[Floats, Floats]:
    indicators, surprise = pairs.indicators(), pairs.surprise.sum(axis=1)
    return (
        log_ratios(indicators, surprise, state["match_shares"]) + np.log(state["match_weights"]).astype(np.float32),
        log_ratios(indicators, surprise, state["decoy_shares"]) + np.log(state["decoy_rates"]).astype(np.float32),
    )


def _log_sum(logs: Floats) -> Floats:
    columns = np.ascontiguousarray(logs.T, np.float32)
    top = columns.max(axis=0)
    return top + np.log(np.exp(columns - top).sum(axis=0))
