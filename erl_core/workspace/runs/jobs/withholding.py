"""File B as it is indexed for a token that may match on only some of its columns.

The linker also finds and weighs a value that stands in the wrong column. So it is not enough to refuse guesses at a
column: the index must not hold it. Blanks would make namesakes look like copies, so made-up values take its place.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, Kind


def withheld(settings: Settings, one_file: bool, matchable: Collection[str] | None) -> dict[str, FieldPair]:
    """The compared columns that are left out, with their fields. One that a rule tests against a constant must stay."""
    if matchable is None:
        return {}
    tests = [one for rule in settings.rules for one in rule.when if one.value is not None]
    needed = {*matchable, *(one.b for one in tests), *(one.a for one in tests if one_file)}
    columns = {name: pair for pair in settings.fields for name in (pair.a + pair.b if one_file else pair.b)}
    return {name: pair for name, pair in columns.items() if name not in needed}


def without(b: Records, columns: dict[str, FieldPair]) -> Records:
    values, random = b.values.copy(deep=False), np.random.default_rng(0)
    for name in sorted(columns.keys() - {*b.id_columns}):
        values[name] = _made_up(columns[name], len(b), random)
    return replace(b, values=(values := values.astype("str")), original=values)


def _made_up(pair: FieldPair, size: int, random: np.random.Generator) -> np.ndarray:
    if pair.kind.is_dated:
        return (np.datetime64("1900-01-01") + random.integers(36_500, size=size)).astype(str)
    if pair.kind is Kind.PLACE:
        degrees = random.integers(80, size=(2, size)).astype(str)
        return degrees[0] if pair.b[1:] else np.char.add(np.char.add(degrees[0], ".5, "), np.char.add(degrees[1], ".5"))
    signs = list("123456789" if pair.kind in (Kind.NUMBER, Kind.PHONE, Kind.CODE) else "bcdfghjklmnpqrstvwxz")
    return random.choice(signs, (size, 10)).view("U10").ravel()
