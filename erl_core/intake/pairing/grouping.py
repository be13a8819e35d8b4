"""Columns that one file has where the other has one: the parts of a whole, and values of which any may agree."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from erl_core.domain.settings.fields import Kind
from erl_core.intake.headers import words
from erl_core.intake.pairing import titles
from erl_core.intake.pairing.evidence import Seen
from erl_core.intake.pairing.likeness import words_of
from erl_core.intake.pairing.roles import Role, role_of
from erl_core.intake.values.columns import Column, sample

_PARTS: dict[Kind, Sequence[str]] = {Kind.NAME: titles.NAME_PARTS, Kind.ADDRESS: titles.ADDRESS_PARTS}
_SAMPLE = 1000


def are_whole_and_part(whole: Column, part: Column) -> bool:
    """By titles alone: a name and a surname, or an address and a street."""
    if whole.kind != part.kind:
        return False
    title = {*words(whole.name)}
    if whole.kind is Kind.NAME and title <= {"name", "full", "fullname", "person", "customer", "contact", "patient"}:
        return titles.is_called(part.name, titles.SURNAME)
    return bool(title & {"address", "addr"}) and titles.is_called(part.name, "street road")


def parts(whole: Seen, part: Seen, spare: Sequence[Seen]) -> list[Seen]:
    """The part, with any spare columns that make up the rest of the whole, as a surname does for a full name."""
    rest = [
        seen
        for seen in spare
        if role_of(seen.column).log_odds > Role.INCIDENTAL.log_odds
        and not titles.is_called(seen.column.name, titles.ALTERNATIVE)
    ]
    if not rest:
        return [part]
    # A line of address often lacks its town. A firm's name that sometimes has one is not made of it.
    loose = whole.column.kind in _PARTS and _vocabulary(whole.column).total() > 1.1 * _vocabulary(part.column).total()
    chosen = _shown_by_anchors(whole, part, rest, least=0.25 if loose else 0.7)
    if loose:
        chosen += _shown_by_titles(whole, chosen, [seen for seen in rest if seen not in chosen])
    return sorted(chosen, key=lambda seen: (sum(_follows(seen, other, whole) for other in chosen), seen.column.name))


def _shown_by_anchors(whole: Seen, part: Seen, rest: list[Seen], least: float) -> list[Seen]:
    chosen = [part]
    while True:
        taken = (set(chain(*row)) for row in zip(*(seen.cells for seen in chosen), strict=True))
        missing = [set(words) - known for words, known in zip(whole.cells, taken, strict=True)]
        supplied = {seen: _supplies(seen, missing, least) for seen in rest}
        if not (rest := sorted(filter(supplied.get, rest), key=lambda seen: (supplied[seen], seen.column.name))):
            break
        chosen.append(rest.pop())
    # Prose mentions many things, and is made of none.
    return [part] if sum(map(len, missing)) > 0.6 * sum(map(len, whole.cells)) else chosen


def _supplies(seen: Seen, missing: Sequence[set[str]], least: float) -> float:
    """How many of its values are found among the missing words, beyond chance. 0 when that is under the least share."""
    rows = [(set(words), wanted) for words, wanted in zip(seen.cells, missing, strict=True) if words]

    def found(shift: int) -> float:
        return sum(len(words & rows[n - shift][1]) / len(words) for n, (words, _) in enumerate(rows))

    shifts = range(1, min(len(rows), 6))
    chance = sum(map(found, shifts)) / max(len(shifts), 1)
    excess, room = found(0) - chance, len(rows) - chance
    return excess if excess >= max(1.5, least * room) and excess**2 * len(rows) >= 9 * chance * room else 0


def _shown_by_titles(whole: Seen, chosen: Sequence[Seen], rest: Sequence[Seen]) -> list[Seen]:
    """Columns that are titled as parts, if the whole has words like theirs to spare.

    Anchors cannot show these when there are none, or when they are neighbours or relatives, or are seldom flats.
    """
    if all(_place(seen, whole) is None for seen in chosen):
        return []
    added: list[Seen] = []
    to_spare = _vocabulary(whole.column)
    for seen in chosen:
        to_spare -= _vocabulary(seen.column)
    titled = {seen: _vocabulary(seen.column, of_all_rows=True) for seen in rest if _place(seen, whole) is not None}
    for seen in sorted(titled, key=lambda seen: (-titled[seen].total(), seen.column.name)):
        # Two short lists of people need have no name in common, but each whole name has both halves.
        half = _place(seen, whole) in {0, 2} - {_place(other, whole) for other in (*chosen, *added)}
        if (half and whole.column.kind is Kind.NAME) or (titled[seen] & to_spare).total() >= 0.3 * titled[seen].total():
            added.append(seen)
            to_spare -= titled[seen]
    return added


def _place(seen: Seen, whole: Seen) -> int | None:
    return titles.part_of(seen.column.name, _PARTS.get(whole.column.kind, ()))


def _vocabulary(column: Column, of_all_rows: bool = False) -> Counter[str]:
    """How often each word stands in a million filled values, or rows. Of a word with digits only the form counts."""

    def form(word: str) -> str:
        if word.isalpha():
            return word
        return "9" * max(len(word), 3) if len(word) <= 4 or word.isdigit() else "a9"

    standard = column.guessed(column.kind)
    values = sample(standard, _SAMPLE)
    each = 1e6 / len(values) * (standard.counts.sum() / len(standard.codes) if of_all_rows else 1)
    counts = Counter(form(word) for value in values for word in words_of(value, Kind.TEXT))
    return Counter({word: int(count * each) + 1 for word, count in counts.items()})


def _follows(seen: Seen, other: Seen, whole: Seen) -> float:
    """1 if the whole mostly has its words after the other's, and 0 if before. If that never shows, titles decide."""
    rows = zip(whole.cells, seen.cells, other.cells, strict=True)
    votes = sum(
        (full.index(x[-1]) > full.index(y[-1])) - (full.index(x[-1]) < full.index(y[-1]))
        for full, x, y in rows
        if x and y and x[-1] in full and y[-1] in full
    )
    votes = votes or (_place(seen, whole) or 0) - (_place(other, whole) or 0)
    return 0.5 if votes == 0 else float(votes > 0)


def alternatives(other: Seen, first: Seen, spare: Sequence[Seen]) -> list[Seen]:
    """The column, with any spare ones that agree where it does not, as a maiden name or a second phone does."""

    def rescues(seen: Seen) -> bool:
        if titles.is_called(seen.column.name, titles.MAIDEN):
            if any(titles.is_called(one.column.name, titles.SURNAME) for one in (first, other)):
                return True
        elif titles.is_called(seen.column.name, titles.ALTERNATIVE):
            rest = {*words(seen.column.name)} - {*titles.ALTERNATIVE.split()}
            if rest and rest <= {*words(first.column.name)}:
                return True
        rows = zip(other.cells, first.cells, seen.cells, strict=True)
        same = [wanted == second for wanted, usual, second in rows if wanted and second and not {*wanted} & {*usual}]
        lengths = [len("".join(row)) for row in seen.cells if row]  # Days and months agree by chance.
        return sum(same) >= max(3, 0.3 * len(same)) and sum(lengths) > 3 * len(lengths)

    if first.column.kind in (Kind.CATEGORY, Kind.NUMBER):
        return [first]
    return [first, *(seen for seen in spare if seen.column.kind == first.column.kind and rescues(seen))]
