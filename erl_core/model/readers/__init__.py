"""The method that applies a model, whichever release saved it."""

from erl_core.domain.settings import Settings
from erl_core.domain.stages import Encoders, Method, State
from erl_core.linkage.methods import named_method
from erl_core.model.readers.v0_1.scorer import is_released, released_method


def method_for(settings: Settings, encoders: Encoders, state: State | None = None) -> Method:
    """The settings must list their fields. A `state` is that of the model which is to be applied."""
    if state and is_released(state):
        return released_method(settings, encoders)
    return named_method(settings, encoders)
