"""The settings of the classical methods."""

from pydantic import Field

from erl_core.domain.settings.base import Frozen


class Classical(Frozen):
    n: int = Field(default=1, ge=0)
    """The number of fields that may differ under all-but-one."""
    review_from: float = Field(default=0.1, ge=0, le=1)
    """Fellegi–Sunter sends a case to the clerks when its probability lies between this and the threshold."""
