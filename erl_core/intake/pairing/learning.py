"""What the user's own fields leave open, learnt as it is for suggested ones."""

from collections.abc import Sequence

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import LONGEST_TEXT, FieldPair, Kind, Side
from erl_core.intake.pairing.described import with_stand_ins
from erl_core.intake.pairing.forms import with_forms
from erl_core.intake.pairing.matches import values_of
from erl_core.intake.pairing.relating import with_relations
from erl_core.intake.values.columns import sample

_LONG, _OFTEN = 400, 1 / 3


def with_conventions(a: Records, b: Records, fields: Sequence[FieldPair]) -> list[FieldPair]:
    return with_stand_ins(a, b, with_relations(a, b, with_forms(a, b, with_lengths(a, b, fields))))


def with_lengths(a: Records, b: Records, fields: Sequence[FieldPair]) -> list[FieldPair]:
    """A text is read whole where both files often have long ones."""

    def is_long(records: Records, pair: FieldPair, side: Side) -> bool:
        values = sample(values_of(records, pair, side), 100)
        return sum(len(value) > _LONG for value in values) > _OFTEN * len(values)

    return [
        pair.but(longest=LONGEST_TEXT)
        if pair.kind is Kind.TEXT and not pair.longest and is_long(a, pair, "a") and is_long(b, pair, "b")
        else pair
        for pair in fields
    ]
