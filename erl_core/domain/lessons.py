"""What a project's answers show about its run, and about its settings."""

from typing import Literal

from erl_core.domain.settings.base import Frozen
from erl_core.domain.settings.fields import FieldPair

QuickCheckVerdict = Literal["looks right", "too cautious", "too bold", "these fields do not identify a record"]


class Offer(Frozen):
    """Settings that would suit the labelled matches better. None leaves one as it is."""

    fields: tuple[FieldPair, ...] | None = None
    k: int | None = None
    reasons: tuple[str, ...] = ()

    @property
    def changes(self) -> dict[str, object]:
        return {name: value for name, value in (("fields", self.fields), ("k", self.k)) if value is not None}


class Finding(Frozen):
    """The end of a quick check."""

    verdict: QuickCheckVerdict
    because: str
    offer: Offer
