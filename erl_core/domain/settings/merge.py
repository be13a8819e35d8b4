"""How the records of a cluster become one record."""

from typing import Literal, Self

from pydantic import model_validator

from erl_core.domain.settings.base import Frozen

Keep = Literal["agreed", "any", "most-common", "fullest", "newest", "sum", "any-true", "any-false", "prefer"]


class MergeRule(Frozen):
    """Which value of a column the merged record keeps. "any-true" suits an opt-out, and "any-false" a consent.

    "agreed" keeps a value only if no record says otherwise. "any" does the same, unless a record has its `value`.
    """

    column: str
    keep: Keep = "most-common"
    by: str | None = None
    """The date column that says which record is the newest."""
    source: str | None = None
    """The source whose value is preferred, if it has one."""
    value: str | None = None
    """The value that beats all others."""

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if (self.keep == "newest") != (self.by is not None):
            raise ValueError('keep = "newest" needs a date column in "by", and no other rule takes one')
        if (self.keep == "prefer") != (self.source is not None):
            raise ValueError('keep = "prefer" needs a name in "source", and no other rule takes one')
        if (self.keep == "any") != bool(self.value):
            raise ValueError('keep = "any" needs a text in "value", and no other rule takes one')
        return self
