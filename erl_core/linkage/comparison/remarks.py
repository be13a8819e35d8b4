"""For a clerk: whether two values agree by what their field has learnt, where the eye would not see it, and how."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from erl_core.domain.settings.fields import FieldPair, Form, Kind, Relation, Side
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.pairing.wording import conversion, span
from erl_core.intake.values.forms import in_form
from erl_core.intake.values.quantities import amounts, converted
from erl_core.intake.values.standard import Coded, as_kind


class Remark(NamedTuple):
    agrees: bool
    words: str
    """Said of B's value."""


def has_remarks(pair: FieldPair) -> bool:
    related = pair.relation not in (None, Relation())
    return related or bool(pair.digits) or pair.form not in (None, Form.PLAIN, Form.WORDS, Form.NUMERALS)


def remarks(
    pair: FieldPair, a: Sequence[str], b: Sequence[str], reads: tuple[ReadOptions, ReadOptions]
) -> list[Remark | None]:
    """For each two cells, as they are written."""
    left, right = _standard(pair, "a", a, reads[0]), _standard(pair, "b", b, reads[1])
    if relation := pair.relation:
        sides = amounts(left, pair.kind_of("a")), amounts(right, pair.kind_of("b"))
        source, target = sides if relation.of == "a" else sides[::-1]
        expected = converted(source, relation)
        agrees = np.abs(expected - target) <= relation.allowed(np.maximum(np.abs(expected), np.abs(target)))
        rows = zip((sides[1] - sides[0]).tolist(), expected.tolist(), agrees.tolist(), strict=True)
        return [None if np.isnan(apart) else _related(pair.kind, relation, apart, *rest) for apart, *rest in rows]
    held = [({*x.split()}, {*y.split()}) for x, y in zip(left.to_pylist(), right.to_pylist(), strict=True)]
    cells = zip(held, a, b, strict=True)
    if pair.digits:
        return [_quoted(*numbers) if x and y else None for numbers, x, y in cells]
    return [Remark(True, "" if x == y else "the same, in another form") if p & q else None for (p, q), x, y in cells]


def _quoted(a: set[str], b: set[str]) -> Remark | None:
    """A text that quotes no number is as a blank: it neither agrees nor differs."""
    if a & b:
        return Remark(True, f"both have {min(a & b)}")
    return None if a and b else Remark(False, f"{'this one' if a else 'the record'} has no such number")


def _standard(pair: FieldPair, side: Side, cells: Sequence[str], read: ReadOptions) -> pa.Array:
    column = in_form(Coded.of_cells(pa.array(cells, pa.large_string())), pair)
    read = read.but(date_order=read.date_order or "day-first", decimal=read.decimal or ".")
    column = as_kind(column, pair.kind_of(side), read, pair.name, settled=True, any_zone=True)
    return column.values.take(column.codes)


def _related(kind: Kind, relation: Relation, apart: float, expected: float, agrees: bool) -> Remark:
    if kind.is_dated:
        seconds = 86400 * apart if kind is Kind.DATE else apart
        words = f"{span(seconds)} {'later' if apart > 0 else 'earlier'}" if apart else f"the same {kind}"
        return Remark(agrees, f"{words}, {'as is usual' if agrees else 'which is unusual'}")
    if relation.age_on:
        return Remark(agrees, f"{'the record' if relation.of == 'a' else 'this one'} would be {expected:.0f}")
    if agrees:
        return Remark(True, f"agrees {conversion(relation)}".strip())
    return Remark(False, f"{'expected' if relation.of == 'a' else 'comes to'} {expected:.10g}")
