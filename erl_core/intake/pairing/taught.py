"""The fields that labelled matches speak for: pairs that were missed, pairs that are wrong, and synonyms."""

from collections.abc import Collection, Sequence

import numpy as np

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind, Side
from erl_core.domain.stages import Pairs
from erl_core.intake.pairing.evidence import Seen
from erl_core.intake.pairing.likeness import Cells, agreement, words_of
from erl_core.intake.pairing.matching import common_kind
from erl_core.intake.pairing.roles import Role, role_of
from erl_core.intake.pairing.screening import screened
from erl_core.intake.pairing.suggesting import suggest
from erl_core.intake.pairing.synonyms import with_synonyms
from erl_core.intake.values.columns import column_of, columns_of
from erl_core.intake.values.quantities import related

FEWEST_MATCHES, MOST_MATCHES = 3, 500
LIFT = 0.3
"""Columns that hold the same thing close at least this share of the gap between chance and full agreement."""
CONFIRMED, DISCOVERED = 2.0, 12.0
"""In nats, what it takes to bear out a pair that the files alone suggest, and to find one among all the others."""


def taught_pairs(
    a: Records, b: Records, fields: Sequence[FieldPair], ignore: Collection[str], matches: Pairs
) -> tuple[list[FieldPair], list[FieldPair]]:
    """The fields to add, and those that they replace. A field is replaced only if it does not agree in the matches."""
    matches = matches[:MOST_MATCHES]
    if len(matches) < FEWEST_MATCHES:
        return [], []
    worded = [pair for pair in fields if pair.kind is not Kind.PLACE and not (pair.relation and pair.relation.is_loose)]
    unproved = [pair for pair in worded if _nats(a, b, pair, matches) < CONFIRMED]
    kept = [pair for pair in fields if pair not in unproved]
    suggested = [pair for pair in suggest(a, b, ignore).fields if not any(_same(pair, one) for one in fields)]
    # Where a wrong pair is in the way, it is enough that the matches do not speak against the suggested one.
    wrong = [pair for pair in unproved if _nats(a, b, pair, matches) < -CONFIRMED / 2]
    borne_out = [
        pair
        for pair in suggested
        if _nats(a, b, pair, matches) >= (0 if any(_overlap(pair, one) for one in wrong) else CONFIRMED)
    ]
    added: list[FieldPair] = []
    for pair in borne_out + _discovered(a, b, ignore, matches):
        if not any(_overlap(pair, one) for one in kept + added):
            added.append(pair)
    return added, [pair for pair in unproved if any(_overlap(pair, one) for one in added)]


def with_taught_synonyms(a: Records, b: Records, fields: Sequence[FieldPair], matches: Pairs) -> tuple[FieldPair, ...]:
    """With further synonyms from these matches, for words that no synonym speaks of yet."""

    def extended(pair: FieldPair, learnt: FieldPair) -> FieldPair:
        known = {word for synonym in pair.synonyms or () for phrase in synonym for word in phrase.split()}
        new = [synonym for synonym in learnt.synonyms or () if known.isdisjoint(" ".join(synonym).split())]
        return pair.but(synonyms=(*(pair.synonyms or ()), *new)) if new else pair

    learnt = with_synonyms(a, b, [pair.but(synonyms=None) for pair in fields], matches[:MOST_MATCHES])
    return tuple(map(extended, fields, learnt))


def _discovered(a: Records, b: Records, ignore: Collection[str], matches: Pairs) -> list[FieldPair]:
    """Single columns that agree far beyond chance, the plainest first."""
    left, right = (
        [Seen.of(column, rows) for name in names if role_of(column := column_of(records, name)) is not Role.SERIAL]
        for records, names, rows in zip((a, b), screened(a, b, frozenset(ignore)), (matches.a, matches.b), strict=True)
    )
    if not (left and right):
        return []
    found = agreement([seen.cells for seen in left], [seen.cells for seen in right])
    nats = found.evidence(LIFT) * (found.lift >= LIFT)
    couples = sorted(np.argwhere(nats >= DISCOVERED).tolist(), key=lambda place: -nats[tuple(place)])
    columns = [(left[i].column, right[j].column) for i, j in couples]
    pairs = [FieldPair(a=x.names, b=y.names, kind=common_kind(x.kind, y.kind)) for x, y in columns]
    return [pair for pair in pairs if a is not b or pair.a == pair.b]


def _nats(a: Records, b: Records, pair: FieldPair, matches: Pairs) -> float:
    def cells(records: Records, side: Side, rows: np.ndarray) -> list[Cells]:
        columns = (related(one.guessed(pair.kind_of(side)), pair, side) for one in columns_of(records, pair, side))
        return [[words_of(v, pair.kind) for v in c.values.take(c.codes[rows]).to_pylist()] for c in columns]

    return float(agreement(cells(a, "a", matches.a), cells(b, "b", matches.b)).evidence(LIFT).max())


def _same(one: FieldPair, other: FieldPair) -> bool:
    return (one.a, one.b) == (other.a, other.b)


def _overlap(one: FieldPair, other: FieldPair) -> bool:
    return bool({*one.a} & {*other.a} or {*one.b} & {*other.b})
