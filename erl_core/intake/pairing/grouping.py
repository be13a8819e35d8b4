"""Columns that one file has where the other has one: the parts of a whole, and values of which any may agree."""

from collections.abc import Sequence
from itertools import chain

from erl_core.domain.settings.fields import Kind
from erl_core.intake.headers import words
from erl_core.intake.pairing import titles
from erl_core.intake.pairing.evidence import Seen
from erl_core.intake.pairing.roles import role_of


def parts(whole: Seen, part: Seen, spare: Sequence[Seen]) -> list[Seen]:
    """The part, with any spare columns that make up the rest of the whole, as a surname does for a full name."""
    chosen = [part]
    rest = [
        seen
        for seen in spare
        if role_of(seen.column).log_odds > -8 and not titles.is_called(seen.column.name, titles.ALTERNATIVE)
    ]
    while True:
        taken = (set(chain(*row)) for row in zip(*(seen.cells for seen in chosen), strict=True))
        missing = [set(words) - known for words, known in zip(whole.cells, taken, strict=True)]
        supplied = {seen: _supplies(seen, missing) for seen in rest}
        if not (rest := sorted(filter(supplied.get, rest), key=lambda seen: (supplied[seen], seen.column.name))):
            break
        chosen.append(rest.pop())
    if sum(map(len, missing)) > 0.6 * sum(map(len, whole.cells)):  # Prose mentions many things, and is made of none.
        return [part]
    return sorted(chosen, key=lambda seen: (sum(_follows(seen, other, whole) for other in chosen), seen.column.name))


def _supplies(seen: Seen, missing: Sequence[set[str]]) -> float:
    """How many of its values are found among the missing words, beyond chance. 0 when that is too few for a part."""
    rows = [(set(words), wanted) for words, wanted in zip(seen.cells, missing, strict=True) if words]

    def found(shift: int) -> float:
        return sum(len(words & rows[n - shift][1]) / len(words) for n, (words, _) in enumerate(rows))

    shifts = range(1, min(len(rows), 6))
    chance = sum(map(found, shifts)) / max(len(shifts), 1)
    excess, room = found(0) - chance, len(rows) - chance
    return excess if excess >= max(1.5, 0.25 * room) and excess**2 * len(rows) >= 9 * chance * room else 0


def _follows(seen: Seen, other: Seen, whole: Seen) -> float:
    """1 if the whole mostly has its words after the other's, 0 if before, and a half if it never shows."""
    rows = zip(whole.cells, seen.cells, other.cells, strict=True)
    votes = sum(
        (full.index(x[-1]) > full.index(y[-1])) - (full.index(x[-1]) < full.index(y[-1]))
        for full, x, y in rows
        if x and y and x[-1] in full and y[-1] in full
    )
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
        return sum(same) >= max(3, 0.3 * len(same))

    if first.column.kind in (Kind.CATEGORY, Kind.NUMBER):
        return [first]
    return [first, *(seen for seen in spare if seen.column.kind == first.column.kind and rescues(seen))]
