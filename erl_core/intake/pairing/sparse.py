"""Columns that are so seldom filled that they say something only together."""

from collections.abc import Collection

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair
from erl_core.intake.pairing import titles

FEWEST_COLUMNS = 24
_MOST_FILLED = 0.15


def pool_of(a: Records, b: Records, ignore: Collection[str]) -> FieldPair | None:
    """The sparse columns that both files have. Those whose titles say what they are good for are judged singly."""
    names = [name for name in a.values if name in b.values and name not in (*ignore, *a.id_columns, *b.id_columns)]
    if len(names) < FEWEST_COLUMNS:
        return None
    known = (titles.BOOKKEEPING, titles.MONEY, titles.NAMING, titles.BIRTH, titles.VARYING)
    names = [name for name in names if not titles.is_called(name, *known)]
    names = [name for name in names if all(0 < (one.values[name] != "").mean() <= _MOST_FILLED for one in {a, b})]
    return FieldPair(a=tuple(names), b=tuple(names), combine="pool") if len(names) >= FEWEST_COLUMNS else None
