"""One set of fields over many sources, from what each pair of them shows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import SIDES, FieldPair, Kind, turned
from erl_core.domain.settings.sources import Mapped, Member
from erl_core.domain.sources import KEY, Between
from erl_core.domain.stages import Progress, silent
from erl_core.intake.pairing.anchors import TRIED
from erl_core.intake.pairing.described import with_quoted
from erl_core.intake.pairing.matches import values_of
from erl_core.intake.pairing.screening import screened
from erl_core.intake.pairing.suggesting import suggest_pairs

HUBS = 4
"""So many of the widest sources are paired with each other, and any other with them until its columns are placed."""
REPEATING = 0.005
"""With clear duplicates for more than this share of its records, a source is taken to hold duplicates."""
NEARLY_ALL = 0.8
"""Relatives share a surname and an address, which is less than this share of the fields."""

Columns = tuple[str, ...]


@dataclass(frozen=True)
class _Shared:
    """One thing that several sources hold, with its columns in each."""

    kind: Kind
    columns: dict[str, Columns]
    others: tuple[tuple[str, str], ...] = ()
    """Sources with a further column that may hold it, such as a maiden name."""


def seems_unique(records: Records) -> bool:
    """Whether next to none of a sample have a clear match that agrees in nearly every field."""
    found = suggest_pairs(records, records)
    agreeing, filled = np.zeros((2, len(found.matches)))
    for pair in found.fields:
        codes = values_of(records, pair, "a").codes
        a, b = codes[found.matches.a], codes[found.matches.b]
        agreeing, filled = agreeing + ((a == b) & (a > 0)), filled + ((a > 0) & (b > 0))
    return bool((agreeing > NEARLY_ALL * filled).sum() <= REPEATING * min(len(records), TRIED))


def suggest_mapping(
    sources: Mapping[str, Records], unique: Collection[str], ignore: Collection[str] = (), progress: Progress = silent
) -> tuple[dict[str, tuple[Mapped, ...]], tuple[FieldPair, ...]]:
    """For each source, the shared columns that its own fill; and the fields on them.

    A shared column takes its name from the first source that has it in one piece. Nothing else depends on the order.
    """
    hubs = sorted(sources, key=lambda name: (-sources[name].values.shape[1], name))[:HUBS]
    asked = [Between(a, b) for a, b in combinations(sorted(sources), 2) if a in hubs or b in hubs]
    asked += [Between(name, name) for name in sorted(sources) if name not in unique]
    shared: list[_Shared] = []
    crossed: list[tuple[Between, FieldPair]] = []
    for number, between in enumerate(asked):
        progress("Pairing fields", number / len(asked))
        if any(name not in hubs and _is_placed(name, sources[name], shared, ignore) for name in between):
            continue
        for pair in suggest_pairs(sources[between.a], sources[between.b], ignore).fields:
            if _is_crossed(pair):
                crossed.append((between, pair))
            else:
                _add(shared, between, pair)
    shared = [field for field in shared if not any(_covers(other, field) for other in shared)]
    reached = {name for field in shared if len(field.columns) > 1 for name in field.columns}
    reached |= {name for between, _ in crossed for name in between}
    if apart := [sources[name].name for name in sorted(sources.keys() - reached)]:
        raise InputError(
            f"{' and '.join(apart)} {'have' if apart[1:] else 'has'} no field in common with any other source: no "
            "column looks like one of another file. Check that these are the right files, or give the columns that "
            f"hold the same thing the same name.{''.join(records.sheets_unread for records in sources.values())}"
        )
    named: dict[str, _Shared] = {}
    for field in shared:
        source = min((name for name in sources if name in field.columns), key=lambda name: len(field.columns[name]))
        named[_free(" + ".join(field.columns[source]), source, [*KEY, *named])] = field
    mapping = {
        source: with_the_rest(
            source,
            records,
            tuple(Mapped(name=name, of=one.columns[source]) for name, one in named.items() if source in one.columns),
            named,
        )
        for source, records in sources.items()
    }
    fields = {name: _field(name, field, mapping) for name, field in named.items()}
    between_two: dict[frozenset[str], FieldPair] = {}
    for between, pair in crossed:
        pair = _on_shared_columns(between, pair, mapping)
        ends = (Member(name=source, columns=mapping[source]) for source in between)
        if any(map(_is_crossed, fields_between([*fields.values(), pair], *ends))):
            between_two.setdefault(frozenset(pair.a + pair.b), pair)
    return mapping, (*fields.values(), *between_two.values())


def with_the_rest(
    source: str, records: Records, mapped: tuple[Mapped, ...], shared: Collection[str]
) -> tuple[Mapped, ...]:
    """With the source's other columns, each under its own name unless one of the `shared` columns has it."""
    placed, columns = {*records.id_columns, *(one.of[0] for one in mapped if len(one.of) == 1)}, list(mapped)
    for name in records.values:
        if name not in placed:
            columns.append(Mapped(name=_free(name, source, [*KEY, *shared, *(one.name for one in columns)]), of=name))
    return tuple(columns)


def fields_between(fields: Collection[FieldPair], a: Member, b: Member) -> tuple[FieldPair, ...]:
    """The fields that both sources have.

    A whole name is left out where its parts are compared, an age where dates are, and a quoted number where it is.
    """

    def held(pair: FieldPair) -> FieldPair | None:
        for way in (pair, turned(pair)):
            left, right = [name for name in way.a if name in ours], [name for name in way.b if name in theirs]
            if left and right and not (a is b and _is_crossed(pair)):
                combine = pair.combine if left[1:] or right[1:] else "join"
                return pair.but(a=left, b=right, combine=combine, relation=way.relation)
        return None

    def origins(pair: FieldPair) -> set[tuple[int, str]]:
        sides = enumerate(((ours, pair.a), (theirs, pair.b)))
        return {(side, own) for side, (mapping, names) in sides for name in names for own in mapping[name]}

    def pieces(pair: FieldPair) -> int:
        return len(ours[pair.a[0]]) + len(theirs[pair.b[0]])

    def repeats(pair: FieldPair, other: FieldPair) -> bool:
        return (_is_crossed(pair) or not {*pair.a} & {*other.a}) and not origins(pair).isdisjoint(origins(other))

    ours, theirs = a.mapping, b.mapping
    common, kept = list(dict.fromkeys(filter(None, map(held, fields)))), list[FieldPair]()
    quoting = [pair for pair in common if pair.digits and _is_crossed(pair)]
    for pair in sorted(common, key=lambda pair: (_is_crossed(pair), pieces(pair))):
        if pair not in quoting and not any(repeats(pair, other) for other in kept):
            kept.append(pair)
    quoted = [pair for pair in quoting if origins(pair).difference(*map(origins, kept))]
    return tuple(with_quoted([pair for pair in common if pair in kept], quoted))


def _is_crossed(pair: FieldPair) -> bool:
    """No one column could hold both sides: an age and a date of birth, or a number and a text that quotes it."""
    return pair.kind_of("a") != pair.kind_of("b") or bool(pair.digits and pair.a != pair.b)


def _is_placed(source: str, records: Records, shared: Collection[_Shared], ignore: Collection[str]) -> bool:
    placed = {name for field in shared for name in field.columns.get(source, ())}
    return placed.issuperset(screened(records, records, ignore)[0])


def _on_shared_columns(between: Between, pair: FieldPair, mapping: dict[str, tuple[Mapped, ...]]) -> FieldPair:
    """Each source's ages are those of another day. So if several have ages, this one's get a column of their own."""
    names = {}
    for side, source in zip(SIDES, between, strict=True):
        own = [one.name for one in mapping[source] if one.of == getattr(pair, side)]
        others = {one.name for other in mapping if other != source for one in mapping[other]}
        is_age = pair.relation and pair.relation.age_on and pair.relation.of != side
        if not own or (is_age and own[-1] in others):
            own.append(_free(getattr(pair, side)[0], source, {*others, *(one.name for one in mapping[source])}))
            mapping[source] += (Mapped(name=own[-1], of=getattr(pair, side)),)
        names[side] = own[-1 if is_age else 0]
    return pair.but(**names)


def _add(shared: list[_Shared], between: Between, pair: FieldPair) -> None:
    """Pairs that have columns in common are one field, unless that would give a source two places in it."""
    first = 1 if pair.combine == "any" else None
    ends = {between.a: pair.a[:first], between.b: pair.b[:first]}
    sides = zip(between, (pair.a, pair.b), strict=True)
    others = tuple((source, name) for source, names in sides for name in names[len(ends[source]) :])
    joined, place = _Shared(pair.kind, ends, others), len(shared)
    for number, field in reversed(list(enumerate(shared))):
        touches = any(field.columns.get(source) == columns for source, columns in ends.items())
        if touches and all(joined.columns.get(source, own) == own for source, own in field.columns.items()):
            joined, place = _Shared(field.kind, joined.columns | field.columns, field.others + joined.others), number
            del shared[number]
    shared.insert(place, joined)


def _covers(one: _Shared, other: _Shared) -> bool:
    """Whether the other adds nothing: it has no further source, and in each the same columns or more."""
    narrower = all(name in one.columns and {*one.columns[name]} <= {*own} for name, own in other.columns.items())
    return narrower and one.columns != other.columns


def _field(name: str, field: _Shared, mapping: Mapping[str, tuple[Mapped, ...]]) -> FieldPair:
    others = (one.name for source, own in field.others for one in mapping[source] if one.of == (own,))
    names = tuple(dict.fromkeys([name, *others]))
    return FieldPair(a=names, b=names, kind=field.kind, combine="any" if names[1:] else "join")


def _free(name: str, source: str, taken: Collection[str]) -> str:
    return _free(f"{name} ({source})", source, taken) if name in taken else name
