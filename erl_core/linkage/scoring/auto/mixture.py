"""Evidence for records of short fields, such as people: a mixture of matches, decoys and random pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Mask, Rows
from erl_core.linkage.scoring.auto.agreement import Patterns, level_shares, log_ratios, log_shares, starting_shares
from erl_core.linkage.scoring.auto.typed import Typed
from erl_core.linkage.scoring.auto.within_file import Classes, classes_of, near_classes

PRIOR_MATCHES = 10
PRIOR_DECOYS, HELD = 100, 2
"""A class of decoys is held to its start by so many pseudo-pairs, and by so many more for each that is expected."""
MOST_ROUNDS = 60
HOPELESS = 2.0
"""A pair whose agreement is less surprising than this, in nats, belongs to no class."""


class Mixture(Typed):
    match_shares: np.ndarray
    match_weights: np.ndarray
    decoy_shares: np.ndarray
    decoy_rates: np.ndarray

    def evidence(self, pairs: Patterns) -> Floats:
        """The log likelihood ratio of a match against a non-match, be that a decoy or a random pair."""
        match, decoy = self._class_terms(pairs)
        return _log_sum(match) - _log_sum(np.column_stack([decoy, np.zeros(len(pairs))]))

    def by_field(self, pairs: Patterns) -> Floats:
        """Under the class of match that fits each pair best. The last column is for swapped names."""
        best = np.argmax(self._class_terms(pairs)[0], axis=1)[:, None]
        return log_shares(self.match_shares)[best, np.arange(pairs.levels.shape[1]), pairs.levels] + pairs.surprise

    def _class_terms(self, pairs: Patterns) -> tuple[Floats, Floats]:
        indicators, surprise = pairs.indicators(), pairs.surprise.sum(axis=1)
        return (
            log_ratios(indicators, surprise, self.match_shares) + np.log(self.match_weights).astype(np.float32),
            log_ratios(indicators, surprise, self.decoy_shares) + np.log(self.decoy_rates).astype(np.float32),
        )


@dataclass(frozen=True, eq=False)
class NearPairs:
    """Samples of the files, each linked to itself. Duplicates apart, these show what a false link looks like."""

    patterns: Patterns
    sizes: list[int]

    def decoys(self, kinds: Sequence[Kind]) -> Classes:
        near = self.patterns[self.patterns.surprise.sum(axis=1) > 4]
        return near_classes(near, sum(n**2 for n in self.sizes), max(self.sizes), kinds)[1]


def fit(
    candidates: Patterns,
    case: Rows,
    relatives: Mask,
    cases: float,
    size: float,
    seen: Classes | None,
    kinds: Sequence[Kind],
) -> Mixture:
    """B has `size` records. Decoys were `seen` within two files. In one, the candidates are themselves its near pairs.

    Pairs that are known for `relatives` may be too few to make a class. Those that are taken for matches become decoys,
    and the fit is made again.
    """

    def fitted(without: Mask) -> tuple[Mixture, float]:
        known = classes_of(candidates[without], cases * size, size)
        if seen is None:
            matches, decoys = near_classes(candidates[~without], cases * size, size, kinds)
            matches, decoys = matches if len(matches) else first_matches(kinds, size)[:1], decoys + known
        else:
            matches, decoys = match_classes(candidates[~without], case[~without], cases, size, seen + known, kinds)
        rate = matches.rates.sum()
        parts = {"match_shares": matches.shares, "match_weights": matches.rates / rate}
        return Mixture(**parts, decoy_shares=decoys.shares, decoy_rates=decoys.rates), np.log(rate)

    mixture, prior = fitted(np.zeros(len(case), bool))
    mistaken = relatives & (mixture.evidence(candidates) + prior > 0)
    return fitted(mistaken)[0] if mistaken.any() else mixture


def match_classes(
    candidates: Patterns, case: Rows, cases: float, size: float, decoys: Classes, kinds: Sequence[Kind]
) -> tuple[Classes, Classes]:
    """EM over cases: one of a case's candidates is its partner, or none is. B has `size` records.

    The decoys were seen inside the files, where they cannot be matches. They may adapt to the pairs across the files,
    but neither give way nor take over, or the matches would learn to look like relatives, or the decoys like matches.
    """
    surprise = candidates.surprise.sum(axis=1)
    hopeful = surprise > HOPELESS
    indicators, surprise, case = candidates[hopeful].indicators(), surprise[hopeful], case[hopeful]
    start = first_matches(kinds, size)
    count = len(start)
    held = (PRIOR_DECOYS + HELD * decoys.rates * cases * size)[:, None, None]
    pseudo_counts = np.concatenate([PRIOR_MATCHES * start.shares, held * decoys.shares])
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
        rates[count:] = rates[count:].clip(0.7 * decoys.rates, 2 * decoys.rates + 3 / (cases * size))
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


def _log_sum(logs: Floats) -> Floats:
    columns = np.ascontiguousarray(logs.T, np.float32)
    top = columns.max(axis=0)
    return top + np.log(np.exp(columns - top).sum(axis=0))
