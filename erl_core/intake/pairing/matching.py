"""Which columns of A and B hold the same thing. Titles and contents propose a pair, and clear matches decide."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.stages import Floats, Mask, Pairs
from erl_core.intake.headers import name_likeness
from erl_core.intake.pairing.assignment import assigned
from erl_core.intake.pairing.evidence import WORDS, Evidence, Seen
from erl_core.intake.pairing.grouping import alternatives, are_whole_and_part, parts
from erl_core.intake.pairing.likeness import shared_form, shared_words
from erl_core.intake.pairing.roles import Role, is_dispensable, role_of
from erl_core.intake.values.columns import Column, sample

_WORDS = (*WORDS, Kind.CATEGORY)
_DIGITS = (Kind.DATE, Kind.TIME, Kind.PHONE, Kind.NUMBER, Kind.CODE, Kind.CATEGORY)
_UNLIKE = -9.0
"""The log odds that two columns hold the same thing, when neither their titles nor their values suggest it."""


def common_kind(a: Kind, b: Kind) -> Kind:
    """The kind as which two columns are compared: of two related kinds, the one that takes more to detect."""
    if a == b:
        return a
    return next(
        (kind for family in (_DIGITS, _WORDS) if {a, b} <= {*family} for kind in family if kind in (a, b)), Kind.TEXT
    )


def pair_columns(found: Evidence) -> list[FieldPair]:
    a, b = found.a, found.b
    scores = _scores(found)
    allowed = Pairs(*np.nonzero(scores))
    chosen = allowed[assigned(allowed, scores[allowed.a, allowed.b])]
    couples = [(a[i], b[j]) for i, j in zip(chosen.a, chosen.b, strict=True)]
    spare_a = [seen for seen in a if all(seen is not x for x, _ in couples)]
    spare_b = [seen for seen in b if all(seen is not y for _, y in couples)]

    pairs = []
    for x, y in couples:
        kind = common_kind(x.column.kind, y.column.kind)
        combine: Literal["join", "any"] = "join"
        xs, ys = alternatives(y, x, spare_a), alternatives(x, y, spare_b)
        if (whole_b := parts(x, y, [seen for seen in spare_b if seen not in ys]))[1:]:
            xs, ys, kind = [x], whole_b, x.column.kind
        elif (whole_a := parts(y, x, [seen for seen in spare_a if seen not in xs]))[1:]:
            xs, ys, kind = whole_a, [y], y.column.kind
        elif xs[1:] or ys[1:]:
            combine = "any"
        spare_a, spare_b = [s for s in spare_a if s not in xs], [s for s in spare_b if s not in ys]
        a_names, b_names = (tuple(seen.column.name for seen in side) for side in (xs, ys))
        pairs.append(FieldPair(a=a_names, b=b_names, kind=kind, combine=combine))
    return pairs + _translated(spare_a, spare_b)


def _translated(a: Sequence[Seen], b: Sequence[Seen]) -> list[FieldPair]:
    """Categories that share no word, but whose values go one to one in the anchors, as "F" does with "2"."""

    def lift(x: Seen, y: Seen) -> float:
        rows = [(" ".join(p), " ".join(q)) for p, q in zip(x.cells, y.cells, strict=True) if p and q]
        if len(rows) < 40:
            return 0
        places = tuple(np.unique(side, return_inverse=True)[1] for side in zip(*rows, strict=True))
        table = csr_array((np.ones(len(rows)), places)).toarray()
        together = min(table.max(0).sum(), table.max(1).sum())
        commonest = max(table.sum(0).max(), table.sum(1).max())
        return float(together - commonest) / max(len(rows) - commonest, 20)

    a, b = ([seen for seen in side if seen.column.kind is Kind.CATEGORY] for side in (a, b))
    pairs: list[FieldPair] = []
    for score, x, y in sorted(((lift(x, y), x.column.names, y.column.names) for x in a for y in b), reverse=True):
        if score >= 0.8 and all(x != pair.a and y != pair.b for pair in pairs):
            pairs.append(FieldPair(a=x, b=y, kind=Kind.CATEGORY))
    return pairs


def _scores(found: Evidence) -> Floats:
    """How well each two columns go together, and 0 for those that may not be paired."""
    left, right, agree = [seen.column for seen in found.a], [seen.column for seen in found.b], found.agreement
    samples = [[sample(column.guessed(column.kind), 300) for column in side] for side in (left, right)]
    vocabulary, form = shared_words(*samples), shared_form(*samples)
    named = name_likeness([column.name for column in left], [column.name for column in right])
    kind_a, kind_b = np.array([c.kind for c in left])[:, None], np.array([c.kind for c in right])[None, :]

    def both(*kinds: Kind) -> Mask:
        return np.isin(kind_a, kinds) & np.isin(kind_b, kinds)

    same_kind, same_name = kind_a == kind_b, named == 1
    related = same_kind | both(*_WORDS) | both(*_DIGITS)
    same_words = related & (vocabulary >= np.where(both(*_WORDS), 0.2, 0.5)) & (form >= 0.5)
    same_form = same_kind & (form >= np.where(both(Kind.EMAIL, Kind.PHONE, Kind.DATE, Kind.TIME), 0.3, 0.75))
    same_form &= ~both(*_WORDS) | (vocabulary >= 0.1) | np.isnan(named)  # All words look much alike.

    # The anchors may be relatives, and then the columns on which they disagree are the very ones that matter. So the
    # roles that always count keep their odds when the titles are the same, or the values are and the titles allow it.
    odds = _odds(left, right)
    settled = same_name | (same_form & ~(named < 0.5)) | (same_words & both(Kind.NAME))
    whole_and_part = np.array([[are_whole_and_part(x, y) or are_whole_and_part(y, x) for y in right] for x in left])
    alike = same_words | same_form | (related & (named >= 0.5)) | whole_and_part
    doubted = np.where(alike, np.where((named < 0.5) & ~both(*_WORDS), -1.0, 1.0), _UNLIKE)
    prior = np.where(settled, odds, np.minimum(odds, doubted) + np.minimum(odds, 0) / 2)
    least = np.where(both(*_WORDS), 0.06, np.where(related & ~both(Kind.DATE), 0.15, 0.35))  # Dates may share a year.
    nats = np.where(agree.lift >= least, found.nats, np.minimum(found.nats, 0))
    dispensable = np.logical_and.outer([*map(is_dispensable, left)], [*map(is_dispensable, right)])
    allowed = (prior + nats > 0) & ~(found.seldom_filled & dispensable)

    # Any two files may each hold some dates, numbers or prose, so that alone is no field in common.
    firm = ((nats > 0) & (agree.lift >= 0.25)) | same_name | (same_words & both(*_WORDS)) | whole_and_part
    if not (allowed & (firm | (same_form & both(Kind.EMAIL, Kind.PHONE)))).any():
        return np.zeros_like(form)
    lift = agree.lift * agree.anchors / (agree.anchors + 3)
    by_name = 0.4 * np.nan_to_num(named) + 0.8 * same_name
    return np.where(allowed, 3 * lift**2 + lift + 0.5 * (vocabulary + form) + 0.1 * same_kind + by_name + 0.05, 0)


def _odds(left: Sequence[Column], right: Sequence[Column]) -> Floats:
    """That two columns which hold the same thing are worth comparing."""
    a, b = (np.array([role_of(column).log_odds for column in side]) for side in (left, right))
    low, high = np.minimum.outer(a, b), np.maximum.outer(a, b)
    return np.where(low > 0, high, (low + np.minimum(high, Role.DESCRIBES.log_odds)) / 2)
