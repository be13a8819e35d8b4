"""Every method, by the name that the settings use."""

from collections.abc import Callable

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Encoders, Method
from erl_core.linkage.auto import auto

METHODS: dict[str, Callable[[Settings, Encoders], Method]] = {"auto": auto}


def method_for(settings: Settings, encoders: Encoders) -> Method:
    """The settings must list their fields."""
    if settings.method not in METHODS:
        raise InputError(f"There is no method “{settings.method}”. Choose one of {', '.join(METHODS)}.")
    return METHODS[settings.method](settings, encoders)
