"""What the parts of a fitted model have in common."""

from pydantic import ConfigDict

from erl_core.domain.settings.base import Frozen


class Typed(Frozen):
    """Validated when it is read, and dumped as JSON and arrays."""

    model_config = ConfigDict(arbitrary_types_allowed=True)
