"""The kinds of near pair inside one file: duplicates on one hand; relatives, neighbours and namesakes on the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from erl_core.domain.odds import expit
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Mask
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.scoring.auto.agreement import Patterns, level_shares, log_ratios, log_shares, starting_shares

CLASSES = 6
PRIOR_PAIRS = 3
MOST_ROUNDS = 60
USUALLY = 0.65
TWINS = 0.2
"""Well above the share of twins among pairs of relatives."""


@dataclass(frozen=True, eq=False)
class Classes:
    shares: Floats
    """By class, field and level."""
    rates: Floats
    """Each class's share of all possible pairs."""

    def __len__(self) -> int:
        return len(self.rates)

    def __getitem__(self, which: np.ndarray | slice) -> "Classes":
        return Classes(self.shares[which], self.rates[which])

    def __add__(self, other: "Classes") -> "Classes":
        return Classes(np.concatenate([self.shares, other.shares]), np.concatenate([self.rates, other.rates]))


def classes_of(near: Patterns, possible: float, size: float) -> Classes:
    """The classes of pairs that are all different records."""
    if not len(near):
        return Classes(np.empty((0, near.levels.shape[1], len(Level))), np.empty(0))
    return _fitted(near, possible, size, [])[0]


def _fitted(near: Patterns, possible: float, size: float, first: list[Floats]) -> tuple[Classes, Floats]:
    """EM, from the `first` patterns and the commonest others. Also each class's mean evidence."""
    surprise = near.surprise.sum(axis=1)
    start = starting_shares(_common_patterns(near, expit(surprise - np.log(size) - 4), first))
    classes = Classes(start, np.full(len(start), 0.1 / size))
    indicators, before = near.indicators(), -np.inf
    for _ in range(MOST_ROUNDS):
        odds = np.exp(np.minimum(log_ratios(indicators, surprise, classes.shares) + np.log(classes.rates), 300))
        total = 1 + np.einsum("pc->p", odds)  # On so narrow a table, `sum` takes ten times as long.
        membership = odds / total[:, None]
        members = np.einsum("pc->c", membership)
        classes = Classes(level_shares(indicators, membership, PRIOR_PAIRS * start), (members + 1e-3) / possible)
        likelihood = np.log(total).sum() - classes.rates.sum() * possible
        if abs(likelihood - before) < 2e-4 * max(members.sum(), 100):
            break
        before = likelihood
    evidence = log_ratios(indicators, surprise, classes.shares)
    return classes, (membership * evidence).sum(axis=0) / np.maximum(members, 1e-300)


def near_classes(near: Patterns, possible: float, size: float, kinds: Sequence[Kind]) -> tuple[Classes, Classes]:
    """The classes of duplicates and of decoys among the near pairs, which were picked from so many possible ones."""
    classes, mean_evidence = _fitted(near, possible, size, [np.ones(len(kinds))])
    differs = classes.shares[:, :-1, Level.DIFFERENT : Level.SIMILAR + 1].sum(axis=-1) > USUALLY
    same = _are_duplicates(classes, differs, mean_evidence > np.log(size), kinds)
    # A class that often agrees on everything holds duplicates, even where the fields are too few to prove it.
    copies = classes.shares[:, :-1, Level.EXACT].min(axis=1) > 0.25
    return classes[same], classes[~same & ~copies]


def _common_patterns(near: Patterns, weight: Floats, first: list[Floats]) -> Floats:
    """The first patterns, then in turn the pattern that is most common and least like those already taken."""
    agrees = np.where(near.levels == Level.BLANK, 0.5, near.levels >= Level.CLOSE)[:, :-1]
    chosen = list(first) or [agrees[np.argmax(weight)]]
    distinct, which = np.unique(agrees[weight > 0.1], axis=0, return_inverse=True)
    counts = np.bincount(which.ravel(), weight[weight > 0.1], len(distinct))
    while len(chosen) < CLASSES and len(distinct):
        distance = np.min([(np.abs(distinct - pattern) > 0.6).sum(axis=1) for pattern in chosen], axis=0)
        if not distance.any():
            break
        chosen.append(distinct[np.argmax(counts * distance)])
    return np.array(chosen)


def _are_duplicates(classes: Classes, differs: Mask, singles_out: Mask, kinds: Sequence[Kind]) -> Mask:
    """Duplicates agree on enough to single out a record, and do not usually differ in who the record is about.

    A name says who, and so does a date beside it. Without names, so does every field that the closest class agrees on.
    """
    names = np.array([kind == Kind.NAME for kind in kinds])
    same = singles_out & ~differs[:, names].any(axis=1)
    if not same.any():
        return same
    closest = np.argmax(np.where(same, log_shares(classes.shares)[..., Level.EXACT].sum(axis=1), -np.inf))
    stable = np.array([kind == Kind.DATE for kind in kinds]) if names.any() else ~differs[closest]
    lasting = differs[:, stable].sum(axis=1) <= (0 if names.any() else stable.sum() // 3)
    same &= lasting
    # Another name with the same date is a twin or a slip. Twins are few among relatives, and slips among copies.
    relatives, copies = classes.rates[singles_out & ~lasting].sum(), classes.rates[same].sum()
    slips = singles_out & lasting & stable.any() & (classes.rates > TWINS * relatives) & (classes.rates < copies / 2)
    return same | slips
