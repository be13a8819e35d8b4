"""The fields on which to compare two files, or one with itself."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.stages import Pairs
from erl_core.domain.threads import in_threads
from erl_core.intake.pairing.aliases import with_aliases
from erl_core.intake.pairing.described import with_descriptions, with_quoted_numbers, with_stand_ins
from erl_core.intake.pairing.evidence import Evidence, gather_evidence
from erl_core.intake.pairing.flags import flags_among
from erl_core.intake.pairing.forms import paired_by_form, with_forms
from erl_core.intake.pairing.learning import with_lengths
from erl_core.intake.pairing.likeness import agreement
from erl_core.intake.pairing.matches import clear_matches, values_of
from erl_core.intake.pairing.matching import common_kind, pair_columns
from erl_core.intake.pairing.relating import with_relations
from erl_core.intake.pairing.roles import Role, is_dispensable, role_of
from erl_core.intake.pairing.screening import screened
from erl_core.intake.pairing.series import telling_columns
from erl_core.intake.pairing.sparse import pool_of
from erl_core.intake.pairing.spellings import across_scripts, with_wording
from erl_core.intake.values.columns import Column, column_of, columns_of
from erl_core.intake.values.places import coordinate_columns

MOST_FIELDS = 24


@dataclass(frozen=True, eq=False)
class Suggestion:
    fields: tuple[FieldPair, ...]
    matches: Pairs
    """A sample of the clear matches."""
    evidence: Evidence | None
    """None when there was nothing for clear matches to settle."""
    flags: tuple[FieldPair, ...]
    """Left out, since they change over time."""


_SUGGESTED: WeakKeyDictionary[Records, WeakKeyDictionary[Records, dict[frozenset[str], Suggestion]]] = (
    WeakKeyDictionary()
)


def suggest_fields(a: Records, b: Records, ignore: Collection[str] = ()) -> tuple[FieldPair, ...]:
    """The fields worth comparing, in the order of A's columns. With one file, pass it twice."""
    return suggest(a, b, ignore).fields


def suggest(a: Records, b: Records, ignore: Collection[str] = ()) -> Suggestion:
    """It is kept for as long as the records are."""
    known, without = _SUGGESTED.setdefault(a, WeakKeyDictionary()).setdefault(b, {}), frozenset(ignore)
    if without not in known:
        found = _suggest(a, b, without)
        known[without] = replace(found, fields=with_wording(a, b, found.fields, found.matches))
    return known[without]


def suggest_pairs(a: Records, b: Records, ignore: Collection[str] = ()) -> Suggestion:
    """Without the synonyms and spellings of the fields, which take long to learn and choose no column."""
    return _suggest(a, b, frozenset(ignore))


def _suggest(a: Records, b: Records, ignore: frozenset[str]) -> Suggestion:
    point_a, point_b = coordinate_columns(a), coordinate_columns(b)
    pairs = []
    if point_a and point_b and ignore.isdisjoint(point_a + point_b):
        pairs.append(FieldPair(a=point_a, b=point_b, kind=Kind.PLACE))
        ignore |= {*point_a, *point_b}
    if pool := pool_of(a, b, ignore):
        ignore |= {*pool.a}
    names = screened(a, b, ignore)
    left = _filled(a, names[0])
    right = left if a is b else _filled(b, names[1])
    found = None
    if len(left) == len(right) == 1 and (a is b or not pairs):
        pairs.append(_pair(left[0], right[0]))
    elif a is b and all(role_of(column).log_odds == np.inf for column in left):
        pairs += [_pair(column, column) for column in left]
    elif left and right:
        found = gather_evidence(left, right)
        pairs = _within_file(a, pairs, found) if a is b else _across_files(a, b, pairs, found)
    pairs = with_forms(a, b, pairs, rekind=True)
    if pool and _agrees(a, b, pool, found.anchors if found else clear_matches(a, b, pairs)):
        pairs.append(pool)
    flags = flags_among(a, b, pairs)
    pairs = [pair for pair in pairs if pair not in flags]
    kept = sorted(pairs, key=lambda pair: _worth(a, b, pair), reverse=True)[:MOST_FIELDS]
    kept = [pair for pair in kept if _information(a, b, pair) > 0] or kept
    kept.sort(key=lambda pair: min(map(a.values.columns.get_loc, pair.a)))
    matches = found.anchors if found else clear_matches(a, b, kept)
    kept = with_aliases(a, b, with_stand_ins(a, b, with_lengths(a, b, kept)), matches, {*names[0], *names[1]})
    return Suggestion(tuple(kept), matches, found, tuple(flags))


def _within_file(records: Records, known: list[FieldPair], found: Evidence) -> list[FieldPair]:
    pairs = known + _own_columns(found)
    pairs += _last_resort(records, records, pairs, found)
    lasting = [pair for pair in pairs if pair not in flags_among(records, records, pairs)]
    return pairs + [_pair(column, column) for column in telling_columns(records, lasting, _spare(pairs, found)[0])]


def _across_files(a: Records, b: Records, known: list[FieldPair], found: Evidence) -> list[FieldPair]:
    pairs = with_descriptions(known + pair_columns(found), found)
    pairs += paired_by_form(*_spare(pairs, found))
    pairs += across_scripts(*_spare(pairs, found))
    pairs = with_quoted_numbers(pairs, found)
    pairs = with_relations(a, b, pairs, _spare(pairs, found), found)
    return pairs + _last_resort(a, b, pairs, found)


def _spare(pairs: Sequence[FieldPair], found: Evidence) -> tuple[list[Column], list[Column]]:
    used_a, used_b = ({name for pair in pairs for name in getattr(pair, side)} for side in "ab")
    left = [seen.column for seen in found.a if seen.column.name not in used_a]
    return left, [seen.column for seen in found.b if seen.column.name not in used_b]


def _agrees(a: Records, b: Records, pair: FieldPair, matches: Pairs) -> bool:
    """Unless many clear matches say otherwise."""
    sides = ((values_of(a, pair, "a"), matches.a), (values_of(b, pair, "b"), matches.b))
    agreed = agreement(*([[value.split() for value in c.values.take(c.codes[rows]).to_pylist()]] for c, rows in sides))
    return bool(agreed.anchors[0, 0] < 20 or agreed.lift[0, 0] >= 0.05)


def _filled(records: Records, names: Sequence[str]) -> list[Column]:
    def if_filled(name: str) -> Column | None:
        column = column_of(records, name)
        return column if len(column.guessed(column.kind).values) > 1 else None

    return list(filter(None, in_threads(if_filled, names)))


def _pair(x: Column, y: Column) -> FieldPair:
    return FieldPair(a=x.names, b=y.names, kind=common_kind(x.kind, y.kind))


def _own_columns(found: Evidence) -> list[FieldPair]:
    columns = (seen.column for seen in found.a)
    return [
        _pair(column, column)
        for column, nats, seldom in zip(columns, found.nats.diagonal(), found.seldom_filled.diagonal(), strict=True)
        if role_of(column).log_odds + nats > 0 and not (seldom and is_dispensable(column))
    ]


def _last_resort(a: Records, b: Records, pairs: Sequence[FieldPair], found: Evidence) -> list[FieldPair]:
    """Payments are known by their dates and amounts. These count when nothing else can single out a record."""
    roles = [role_of(column_of(a, pair.a[0])) for pair in pairs]
    if (pairs and len(found.anchors) >= 10) or roles.count(Role.IDENTIFIES) > 1:
        return []
    left, right = _spare(pairs, found)
    others = {column.name: column for column in right}
    spare = [column for column in left if column.name in others]
    added: list[FieldPair] = []
    for tier in ({Role.DESCRIBES, Role.DOUBTFUL}, {Role.INCIDENTAL}):
        if not (pairs or added) or sum(_information(a, b, pair) for pair in (*pairs, *added)) < np.log(len(a)) - 1:
            added += [_pair(column, others[column.name]) for column in spare if role_of(column) in tier]
    return added


def _worth(a: Records, b: Records, pair: FieldPair) -> tuple[bool, float, str]:
    always = pair.kind is Kind.PLACE or pair.combine == "pool" or role_of(column_of(a, pair.a[0])).log_odds == np.inf
    return always, _information(a, b, pair), pair.name


def _information(a: Records, b: Records, pair: FieldPair) -> float:
    """The entropy of the values, times the share of records that have one, in the column that has the most."""

    def entropy(column: Column) -> float:
        counts = column.guessed(column.kind).counts
        shares = counts[counts > 0] / counts.sum()
        return float(-(shares * np.log(shares)).sum() * counts.sum() / len(column.folded.codes))

    if pair.combine == "pool":
        return entropy(columns_of(a, pair, "a")[0])
    return max(entropy(column_of(records, name)) for records, names in ((a, pair.a), (b, pair.b)) for name in names)
