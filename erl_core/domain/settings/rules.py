"""The analyst's rules, which overrule the scorer."""

from typing import Literal

from pydantic import Field

from erl_core.domain.settings.base import Frozen


class Condition(Frozen):
    """A test on a column of A and a column of B. It never holds when either is blank."""

    a: str
    op: Literal["=", "!=", "<", "<=", ">", ">="] = "="
    b: str


class Rule(Frozen):
    """What happens to a pair that meets all the conditions. "never" beats "review", which beats "always"."""

    action: Literal["always", "never", "review"]
    when: tuple[Condition, ...] = Field(min_length=1)
