"""What the user's own fields leave open, learnt as it is for suggested ones."""

from collections.abc import Sequence

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair
from erl_core.intake.pairing.described import with_stand_ins
from erl_core.intake.pairing.forms import with_forms
from erl_core.intake.pairing.relating import with_relations


def with_conventions(a: Records, b: Records, fields: Sequence[FieldPair]) -> list[FieldPair]:
    return with_stand_ins(a, b, with_relations(a, b, with_forms(a, b, fields)))
