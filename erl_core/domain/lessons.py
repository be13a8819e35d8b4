"""What a project's answers show about its run, and about its settings."""

from erl_core.domain.settings.base import Frozen
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.rules import Rule


class Offer(Frozen):
    """Settings that would suit the labelled matches better. None leaves one as it is."""

    fields: tuple[FieldPair, ...] | None = None
    k: int | None = None
    reasons: tuple[str, ...] = ()

    @property
    def changes(self) -> dict[str, object]:
        return {name: value for name, value in (("fields", self.fields), ("k", self.k)) if value is not None}


class DistinctOffer(Frozen):
    """A column in which, by the labels, records that differ are never the same."""

    rule: Rule
    because: str
