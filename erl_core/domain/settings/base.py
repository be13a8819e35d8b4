"""What all settings have in common."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Immutable, validated, and strict about unknown keys, so that a misspelt setting is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A validated copy with some values changed."""
        return self.model_validate({**dict(self), **changes})
