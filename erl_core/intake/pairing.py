"""Which columns of A and B hold the same thing."""

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.intake.columns import column_of


def common_kind(a: Kind, b: Kind) -> Kind:
    return a if a == b else Kind.TEXT


def suggest_fields(a: Records, b: Records) -> tuple[FieldPair, ...]:
    left, right = ([name for name in side.values.columns if name not in side.id_columns] for side in (a, b))
    same = [(name, name) for name in left if name in right]
    rest = zip([n for n in left if n not in right], [n for n in right if n not in left], strict=False)
    return tuple(
        FieldPair(a=(x,), b=(y,), kind=common_kind(column_of(a, x).kind, column_of(b, y).kind))
        for x, y in [*same, *rest]
    )
