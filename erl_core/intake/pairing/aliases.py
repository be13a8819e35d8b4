"""The columns whose cells list other names for a record, as a watch list's do."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow.compute as pc

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind, Relation, Side
from erl_core.domain.stages import Pairs
from erl_core.intake.pairing import titles
from erl_core.intake.values.aliases import ROUGH_YEAR, SEPARATOR, members
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.standard import Coded, as_kind

_NAMING = (Kind.NAME, Kind.ORGANISATION, Kind.TEXT, Kind.ADDRESS)
_CALLED = "alias aliases aka akas synonyms variants alternatenames altnames aliasse псевдонимы"


def with_aliases(
    a: Records, b: Records, fields: Sequence[FieldPair], matches: Pairs, spare: Collection[str] = ()
) -> list[FieldPair]:
    """The fields, with the lists among their columns marked as such, and with the `spare` lists that belong to them."""
    result = list(fields)
    sides: list[tuple[Side, Records]] = [("a", a)] if a is b else [("a", a), ("b", b)]
    for side, records in sides:
        open_ = [n for n, pair in enumerate(fields) if pair.kind in _NAMING and pair.aliases is None]
        used = {name for pair in fields for name in getattr(pair, side)}
        for name in (name for name in records.values if open_ and (name in used or name in spare)):
            homes = [n for n in open_ if name not in used or name in getattr(fields[n], side)]
            if homes and _has_lists(records, name):
                support, n = max((_support(a, b, fields[n], side, name, matches), n) for n in homes)
                if support:
                    result[n] = _joined(result[n], ("a", "b") if a is b else (side,), name)
    return result


def with_several_dates(a: Records, b: Records, pair: FieldPair) -> FieldPair:
    """A date that is not known for sure may be given as several, or as a year with a word such as "circa"."""

    def unsure(records: Records, name: str) -> bool:
        return _often(column_of(records, name).guessed(Kind.DATE), f"{SEPARATOR}|{ROUGH_YEAR}")

    if (
        pair.kind is not Kind.DATE
        or pair.aliases
        or pair.relation not in (None, Relation())
        or pair.a[1:]
        or pair.b[1:]
    ):
        return pair
    names = [name for records, name in ((a, pair.a[0]), (b, pair.b[0])) if unsure(records, name)]
    return pair.but(aliases=tuple(dict.fromkeys(names))) if names else pair


def _has_lists(records: Records, name: str) -> bool:
    cells = records.values[name]
    if not cells.iloc[:: len(cells) // 2000 + 1].str.contains(SEPARATOR).any():
        return False
    return _often(column_of(records, name).folded, SEPARATOR)


def _often(column: Coded, pattern: str) -> bool:
    return bool(
        column.counts @ np.asarray(pc.match_substring_regex(column.values, pattern)) > 0.02 * column.counts.sum()
    )


def _support(a: Records, b: Records, pair: FieldPair, side: Side, name: str, matches: Pairs) -> float:
    """How many clear matches have, as a whole value, one member of the other's list. 0 if that is too few.

    Two lists of authors have many members in common, but there the lists are equal too.
    """
    end: Side = "b" if side == "a" else "a"
    (own, own_rows), (other, other_rows) = [(a, matches.a), (b, matches.b)][:: 1 if side == "a" else -1]
    cells, whole = column_of(own, name).folded, column_of(other, *pair.parts(end)[0]).guessed(pair.kind)
    listed, owners = members(cells.values.take(cells.codes[own_rows]))
    listed = as_kind(listed, pair.kind, own.read, name)
    wanted = whole.values.take(whole.codes[other_rows][owners])
    found = np.asarray(pc.equal(listed.values.take(listed.codes), wanted)) & (listed.codes > 0)
    several = np.bincount(owners, minlength=len(matches)) > 1
    times = int(several[np.unique(owners[found])].sum())
    if titles.is_called(name, _CALLED) and pair.kind is not Kind.ADDRESS:
        return times + 0.5 * (pair.kind is not Kind.TEXT) + 0.1
    return times if times >= max(3, 0.25 * several.sum()) else 0


def _joined(pair: FieldPair, sides: Sequence[Side], name: str) -> FieldPair:
    columns = {side: tuple(dict.fromkeys([*getattr(pair, side), name])) for side in sides}
    return pair.but(aliases=tuple(dict.fromkeys([*(pair.aliases or ()), name])), **columns)
