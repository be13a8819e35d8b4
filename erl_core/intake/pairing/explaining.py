"""Why each column is used or left out, in words that follow its name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, Kind, Side
from erl_core.intake.pairing.evidence import Evidence
from erl_core.intake.pairing.flags import is_flag
from erl_core.intake.pairing.likeness import Agreement, agreement, words_of
from erl_core.intake.pairing.matches import values_of
from erl_core.intake.pairing.roles import Role, role_of
from erl_core.intake.pairing.screening import MOST_COLUMNS, screened
from erl_core.intake.pairing.suggesting import MOST_FIELDS, Suggestion, suggest
from erl_core.intake.pairing.synonyms import respelled
from erl_core.intake.values.columns import Column, column_of
from erl_core.intake.values.standard import Coded

SAMPLES = 5
_MOST_NAMED = 30
_ENOUGH = 10
"""The clear matches that it takes to quote a share."""
IGNORED, NOT_CHOSEN = "is ignored, as you asked", "is not among the chosen fields"
_FLAG, _LITTLE = "is a flag or a status, which may change over time", "says too little, beside the fields that are used"


@dataclass(frozen=True)
class LeftOut:
    side: Side
    column: str
    reason: str

    def __str__(self) -> str:
        return f"“{self.column}” {self.reason}"


@dataclass(frozen=True)
class Advice:
    """The suggested fields with all that is said about them. It holds nothing of the records but their rows."""

    fields: tuple[FieldPair, ...]
    used: dict[str, str]
    """The reason for each field, by its name."""
    unused: dict[Side, dict[str, str]]
    """For each file, every column but the ids, with the reason for leaving it out. It is blank for one that is used."""
    samples: tuple[tuple[int, int], ...]
    """The rows of a few clear matches."""

    def left_out(self, fields: Sequence[FieldPair]) -> list[LeftOut]:
        """The columns that these fields, which need not be the suggested ones, do not use."""
        found = []
        for side, reasons in self.unused.items():
            used = _columns(fields, side if len(self.unused) > 1 else None)
            found += [LeftOut(side, name, why or NOT_CHOSEN) for name, why in reasons.items() if name not in used]
        return found


def left_out(
    a: Records, b: Records, fields: Sequence[FieldPair], ignore: Collection[str] = (), *, suggested: bool = True
) -> list[LeftOut]:
    """Each column that the fields do not use, ids apart, with the reason. With one file, pass it twice."""
    return Advice((), {}, _unused(a, b, ignore, suggest(a, b, ignore) if suggested else None), ()).left_out(fields)


def not_compared(a: Records, b: Records, used: Settings, asked: Settings) -> list[str]:
    """Sentences on the columns that a run left out."""
    return in_sentences(left_out(a, b, used.fields, used.ignore, suggested=not asked.fields), a.name, b.name)


def in_sentences(columns: Sequence[LeftOut], a_name: str, b_name: str) -> list[str]:
    """One for each file and reason."""
    groups = defaultdict(list)
    for one in columns:
        groups[a_name if one.side == "a" else b_name, one.side, one.reason].append(one.column)
    return [_sentence(file, names, reason) for (file, _, reason), names in groups.items()]


def left_out_of_sources(stacked: Records, settings: Settings, *, suggested: bool = True) -> list[str]:
    """Sentences, in each source's own titles. Sources that leave out the same columns for a reason share one."""
    members, compared = settings.sources or (), _columns(settings.fields, None)
    holders = Counter(name for member in members for name in member.mapping)

    def reason(name: str) -> str:
        if name in settings.ignore or not suggested:
            return IGNORED if name in settings.ignore else NOT_CHOSEN
        column = column_of(stacked, name)
        if (role := role_of(column)) is Role.SERIAL or _lacking(column):
            return _lacking(column) or role.value
        if holders[name] == 1:
            return "seems to have no counterpart in another source"
        return _FLAG if is_flag(column, of_parties=True) else _unconfirmed(role) if role.log_odds < 0 else _LITTLE

    sources = defaultdict(list)
    for member in members:
        used = {own for one in member.columns if one.name in compared for own in one.of}
        groups = defaultdict(list)
        for one in (one for one in member.columns if not one.of[1:] and one.of[0] not in used):
            groups[reason(one.name)].append(one.of[0])
        for why, names in groups.items():
            sources[why, *names].append(member.name)
    return [_sentence(", ".join(files), names, why) for (why, *names), files in sources.items()]


def _sentence(file: str, names: Sequence[str], reason: str) -> str:
    listed = ", ".join([*names[:_MOST_NAMED], "…"] if names[_MOST_NAMED:] else names)
    return f"Not compared in {file}: {listed}. {'Each' if names[1:] else 'It'} {reason}."


def advise(a: Records, b: Records, ignore: Collection[str] = ()) -> Advice:
    made = suggest(a, b, ignore)
    used = {pair.name: _why(a, b, pair, made) for pair in made.fields}
    return Advice(made.fields, used, _unused(a, b, ignore, made), _samples(a, b, made))


def _unused(a: Records, b: Records, ignore: Collection[str], made: Suggestion | None) -> dict[Side, dict[str, str]]:
    """With no suggestion, the only reason is that a column is ignored."""
    looked_at = dict(zip("ab", screened(a, b, {*ignore, *_pooled(made)}), strict=True)) if made else {}

    def reason(side: Side, records: Records, name: str) -> str:
        if name in ignore:
            return IGNORED
        if made is None or name in _columns(made.fields, side):
            return ""
        if name in _columns(made.flags, side):
            return _FLAG
        if name not in looked_at[side]:
            return f"was passed over for {MOST_COLUMNS} more promising columns"
        return _why_not(made, side, records, name, one_file=a is b)

    sides: dict[Side, Records] = {"a": a} if a is b else {"a": a, "b": b}
    return {
        side: {name: reason(side, records, name) for name in records.values if name not in records.id_columns}
        for side, records in sides.items()
    }


def _pooled(made: Suggestion) -> set[str]:
    return _columns([pair for pair in made.fields if pair.combine == "pool"], None)


def _columns(fields: Sequence[FieldPair], side: Side | None) -> set[str]:
    return {name for pair in fields for name in (getattr(pair, side) if side else pair.a + pair.b)}


def _cells(a: Records, b: Records, pair: FieldPair, made: Suggestion) -> list[list[list[str]]]:
    """The words of a field in each clear match, for A and for B."""
    sides = []
    for whole, rows in ((values_of(a, pair, "a"), made.matches.a), (values_of(b, pair, "b"), made.matches.b)):
        column = respelled(Coded(whole.values.take(whole.codes[rows]), np.arange(len(rows))), pair.synonyms or ())
        sides.append([words_of(value, pair.kind) for value in column.values.take(column.codes).to_pylist()])
    return sides


def _why(a: Records, b: Records, pair: FieldPair, made: Suggestion) -> str:
    if pair.kind is Kind.PLACE:
        return "gives a position on the map"
    if pair.relation and pair.relation.is_loose:
        return f"is steadily related in clear matches, and in {pair.relation.chance:.0%} of other pairs"
    if pair.digits:
        return "is often quoted in the text of a clear match"
    left, right = _cells(a, b, pair, made)
    agreed = agreement([left], [right])
    if agreed.anchors[0, 0] >= _ENOUGH and agreed.lift[0, 0] > 0.05:
        return f"is {_shares(agreed, 0, 0)}"
    role = role_of(column_of(a, pair.a[0]))
    if role.log_odds > 0:
        return f"seems to be a column that {role.value}, though clear matches do not show it"
    return "is needed, since the other columns cannot single out a record"


def _why_not(made: Suggestion, side: Side, records: Records, name: str, one_file: bool) -> str:
    column = column_of(records, name)
    if lacking := _lacking(column):
        return lacking
    role, found = role_of(column), made.evidence
    place = _with_namesake(found, name) if found else None
    if found and place:
        if found.seldom_filled[place]:
            return "is hardly ever filled in both records of a clear match"
        if found.agreement.anchors[place] >= _ENOUGH and found.nats[place] < 0:
            return f"says little of who or what a record is: it is {_shares(found.agreement, *place)}"
        if role.log_odds + found.nats[place] > 0 and len(made.fields) == MOST_FIELDS:
            return f"says less than the {MOST_FIELDS} fields that are used"
    if role is Role.SERIAL:
        return role.value
    if place and role.log_odds < 0:
        return _unconfirmed(role)
    if one_file:
        return _LITTLE
    return f"seems to have no counterpart in file {'B' if side == 'a' else 'A'}"


def _lacking(column: Column) -> str:
    distinct = len(column.guessed(column.kind).values) - 1
    return "" if distinct > 1 else "has one value throughout" if distinct else "is empty"


def _unconfirmed(role: Role) -> str:
    return f"{role.value}, and no clear matches show that it is more"


def _with_namesake(found: Evidence, name: str) -> tuple[int, int] | None:
    """Its place among A's columns and among B's, if both have one of this name."""
    a, b = ([seen.column.name for seen in side] for side in (found.a, found.b))
    return (a.index(name), b.index(name)) if name in a and name in b else None


def _shares(agreed: Agreement, i: int, j: int) -> str:
    return f"{agreed.found[i, j]:.0%} alike in clear matches, and {agreed.chance[i, j]:.0%} by chance"


def _samples(a: Records, b: Records, made: Suggestion) -> tuple[tuple[int, int], ...]:
    """The matches that agree best without being copies, since these show the most."""
    shared, alike = np.zeros((2, len(made.matches)))
    for pair in made.fields:
        for n, (x, y) in enumerate(zip(*_cells(a, b, pair, made), strict=True)):
            shared[n] += bool(x and y)
            alike[n] += len({*x} & {*y}) / max(len(x), len(y), 1)
    likeness = alike / np.maximum(shared, 1)
    best = np.argsort(-np.where(likeness == 1, 0.75, likeness), kind="stable")[:SAMPLES]
    return tuple((int(made.matches.a[n]), int(made.matches.b[n])) for n in best)
