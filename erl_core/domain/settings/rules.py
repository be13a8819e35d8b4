"""The analyst's rules, which overrule the scorer."""

import datetime as dt
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from erl_core.domain.settings.base import Frozen
from erl_core.domain.settings.fields import Kind, Side

Unit = Literal["years", "months", "weeks", "days", "hours", "minutes", "seconds", "m", "km", "miles"]
UNITS: dict[Kind, dict[Unit, float]] = {
    Kind.DATE: {"years": 365.25, "months": 365.25 / 12, "weeks": 7, "days": 1},
    Kind.TIME: {"hours": 3600, "minutes": 60, "seconds": 1},
    Kind.PLACE: {"m": 1, "km": 1000, "miles": 1609.344},
}
"""For each kind that has units, their sizes in days, seconds or metres."""

Constant = Annotated[
    str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float | dt.date) else v), Field(pattern=r"\S")
]


class Condition(Frozen):
    """A test of a column of A against one of B, of how far they are apart, or of one column against a constant.

    It never holds on a blank.
    """

    a: str | tuple[str, str] | None = None
    """Two columns are a latitude and a longitude."""
    op: Literal["=", "!=", "<", "<=", ">", ">="] = "="
    b: str | tuple[str, str] | None = None
    value: Constant | None = None
    apart: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The amount against which the difference is tested, whichever value is the greater."""
    unit: Unit | None = None
    """None for plain numbers."""

    @model_validator(mode="after")
    def _is_one_test(self) -> Self:
        if [self.a, self.b, self.value].count(None) != 1:
            raise ValueError("give the columns a and b, or one of them and a value")
        if self.apart is not None and self.value is not None:
            raise ValueError("apart needs the columns a and b, and no value")
        if self.unit and self.apart is None:
            raise ValueError("a unit needs an amount, given as apart")
        if (self.columns("a")[1:] or self.columns("b")[1:]) and self.measures is not Kind.PLACE:
            raise ValueError("two columns are a latitude and a longitude, which need apart and a unit of distance")
        return self

    def columns(self, side: Side) -> tuple[str, ...]:
        names = getattr(self, side)
        return (names,) if isinstance(names, str) else names or ()

    @property
    def measures(self) -> Kind:
        """The kind of value whose differences the unit measures."""
        return next((kind for kind, units in UNITS.items() if self.unit in units), Kind.NUMBER)

    @property
    def is_equality(self) -> bool:
        """Whether it holds just where two columns are equal, so that its pairs can be looked up."""
        return self.op == "=" and self.value is None and self.apart is None

    @property
    def mirrored(self) -> Self:
        """It holds of a pair just where this one holds of the pair the other way round."""
        ordered = self.value is None and self.apart is None
        return self.but(a=self.b, b=self.a, op=self.op.translate(str.maketrans("<>", "><")) if ordered else self.op)


class Rule(Frozen):
    """What happens to a pair that meets all the conditions. "never" beats "review", which beats "always"."""

    action: Literal["always", "never", "review"]
    when: tuple[Condition, ...] = Field(min_length=1)

    @classmethod
    def distinct(cls, a: str, b: str | None = None) -> Self:
        """Records whose values in this column clearly differ are never the same. `b` is its name in file B."""
        return cls(action="never", when=(Condition(a=a, op="!=", b=b or a),))

    @property
    def is_distinct(self) -> bool:
        a, b = self.when[0].a, self.when[0].b
        return isinstance(a, str) and isinstance(b, str) and self == self.distinct(a, b)
