"""How well the columns agree in clear matches that they had no part in finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.intake.pairing.anchors import Search, are_few, nearest
from erl_core.intake.pairing.likeness import Agreement, Cells, agreement, words_of
from erl_core.intake.pairing.roles import Role, role_of
from erl_core.intake.values.columns import Column
from erl_core.intake.values.standard import Coded
from erl_core.intake.values.words import replaced

WORDS = (Kind.ORGANISATION, Kind.ADDRESS, Kind.TEXT, Kind.NAME)
_CONVINCING = 10.0
"""In nats. Of a thousand pairs of unrelated columns, fewer than 0.05 reach it."""
_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Seen:
    """A column with its words in each anchor."""

    column: Column
    cells: Cells

    @classmethod
    def of(cls, column: Column, rows: Rows) -> Self:
        standard = column.guessed(column.kind)
        return cls(column, [words_of(v, column.kind) for v in standard.values.take(standard.codes[rows]).to_pylist()])


@dataclass(frozen=True, eq=False)
class Evidence:
    anchors: Pairs
    a: Sequence[Seen]
    b: Sequence[Seen]
    agreement: Agreement
    credibility: float
    """From 0.2 to 1. Among false anchors no column agrees, so that it says little against one that does not."""

    @cached_property
    def nats(self) -> Floats:
        """For each two columns, how far the anchors show that they are related, or below zero that they are not."""
        prose_a, prose_b = ([seen.column.kind in WORDS for seen in side] for side in (self.a, self.b))
        least_lift = np.where(np.logical_or.outer(prose_a, prose_b), 0.08, 0.3)
        return self.agreement.evidence(self.credibility * least_lift)

    @cached_property
    def likely(self) -> Pairs:
        """The anchors of two files or, where these are few, the records that are nearest in all their columns."""
        if not are_few(self.anchors, self.a[0].column.folded, self.b[0].column.folded):
            return self.anchors
        sides = [[_searched(seen.column) for seen in side if _may_find(seen.column)] for side in (self.a, self.b)]
        return nearest(*sides) if all(sides) else self.anchors

    @cached_property
    def seldom_filled(self) -> Mask:
        """For each two columns, whether many anchors show that matching records hardly ever have both."""
        a, b = (np.array([[*map(bool, seen.cells)] for seen in side], float) for side in (self.a, self.b))
        unproved = (a @ b.T < 0.01 * len(self.anchors)) & (self.nats < _CONVINCING)
        return unproved & (len(self.anchors) >= 200)


def _may_find(column: Column) -> bool:
    """Records that were found by an equal date would hide a lag."""
    return role_of(column) is Role.IDENTIFIES if column.kind.is_dated else role_of(column) is not Role.SERIAL


def _searched(column: Column) -> Coded:
    """A code is also known by its digits alone, as a text may quote it."""
    standard = column.guessed(column.kind)
    if column.kind is not Kind.CODE:
        return standard
    return standard.mapped(replaced(standard.values, (r"^\D+0*(\d{3,})$", r"\1")))


def gather_evidence(left: Sequence[Column], right: Sequence[Column]) -> Evidence:
    """With one file, `right` is `left`.

    At first all columns look for anchors. Unrelated ones add false anchors, on which related ones disagree, so the
    search is repeated with those that have proved themselves. It then finds what it would without the others.
    """
    if len(left[0].folded.codes) > len(right[0].folded.codes):
        found = gather_evidence(right, left)
        anchors = Pairs(found.anchors.b, found.anchors.a)
        return Evidence(anchors, found.b, found.a, found.agreement.transposed, found.credibility)
    a = [column.guessed(column.kind) for column in left]
    b = a if right is left else [column.guessed(column.kind) for column in right]
    trusted_a, trusted_b = (np.array([role_of(column).log_odds == np.inf for column in side]) for side in (left, right))
    likeliest = max(role_of(column).log_odds for column in left)
    search = Search(a, b, [coded for coded, c in zip(a, left, strict=True) if role_of(c).log_odds == likeliest])
    seeds = [[n for n, c in enumerate(side) if role_of(c) is not Role.SERIAL] or [0] for side in (left, right)]
    exempt = [n for n, column in enumerate(left) if trusted_a[n] and column.kind in WORDS]
    exempt += _lead(search, left, seeds[1], needed=not exempt)
    trusted_a[exempt] = True
    for _ in range(_ROUNDS):
        found = _test(search, left, right, seeds[0], seeds[1], exempt)
        related = found.nats >= _CONVINCING
        if right is left:
            related, trusted_b = np.diag(related.diagonal()), trusted_a
        proved = [np.flatnonzero(side).tolist() for side in (trusted_a | related.any(1), trusted_b | related.any(0))]
        if not proved[0]:
            proved[0] = [n for n in seeds[0] if role_of(left[n]).log_odds == likeliest]
        proved = [new or old for new, old in zip(proved, seeds, strict=True)]
        if proved == seeds:
            break
        seeds = proved
    return found


def _lead(search: Search, columns: Sequence[Column], in_b: Sequence[int], needed: bool) -> list[int]:
    """The column of words that finds the most close matches alone. There may be no other that could bear it out."""
    odds = {n: role_of(column).log_odds for n, column in enumerate(columns) if _may_lead(column)}
    likely = [n for n in odds if odds[n] >= min(0, max(odds.values()))]
    if all(odds[n] == np.inf for n in likely):
        return []
    counts = [len(pairs) for pairs in search.anchors([[n] for n in likely], in_b, close=True)]
    most, _, lead = max((count, columns[n].name, n) for count, n in zip(counts, likely, strict=True))
    return [lead] if needed or most >= max(5, 0.1 * len(search.rows)) else []


def _may_lead(column: Column) -> bool:
    role, counts = role_of(column), column.folded.counts
    varied = role is Role.DOUBTFUL and np.count_nonzero(counts) > counts.sum() / 2
    return column.kind in WORDS and (role.log_odds > 0 or varied)


def _test(
    search: Search, left: Sequence[Column], right: Sequence[Column], in_a: list[int], in_b: list[int], exempt: list[int]
) -> Evidence:
    """Each column of A is judged on the anchors that the other columns find."""
    tested = [n for n in in_a if n not in exempt]
    by_all, *by_others = search.anchors([in_a, *([n for n in in_a if n != out] for out in tested)], in_b)
    anchors = Pairs.from_keys(np.unique(np.concatenate([pairs.keys for pairs in (by_all, *by_others)])))
    anchors = anchors[np.argsort(pd.Index(search.rows).get_indexer(anchors.a), kind="stable")]
    a, b = [Seen.of(column, anchors.a) for column in left], [Seen.of(column, anchors.b) for column in right]
    own = dict(zip(tested, by_others, strict=True))
    fair = (np.isin(anchors.keys, own.get(n, by_all).keys) for n in range(len(left)))
    cells = [[w if ok else () for w, ok in zip(s.cells, mask, strict=True)] for s, mask in zip(a, fair, strict=True)]
    agreed = agreement(cells, [seen.cells for seen in b])
    kept = np.flatnonzero(np.isin(anchors.keys, by_all.keys)).tolist()
    a, b = ([Seen(seen.column, [seen.cells[n] for n in kept]) for seen in side] for side in (a, b))
    best = (agreed.lift * (agreed.anchors >= 5))[tested].max(initial=0)
    return Evidence(anchors[np.array(kept, int)], a, b, agreed, float(np.clip(2 * best, 0.2, 1)))
