"""Every method, by the name that the settings use."""

from collections.abc import Callable

from erl_core.domain.catalogue import CATALOGUE
from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Encoders, Method
from erl_core.linkage.scoring.auto.method import auto
from erl_core.linkage.scoring.classical.methods import all_but, fellegi_sunter
from erl_core.linkage.scoring.published.methods import reference_method

METHODS: dict[str, Callable[[Settings, Encoders], Method]] = {
    "auto": auto,
    "exact": lambda settings, encoders: all_but(0),
    "all-but-one": lambda settings, encoders: all_but(settings.classical.n),
    "fellegi-sunter": fellegi_sunter,
    **{name: reference_method for name, traits in CATALOGUE.items() if traits.tuning == "published"},
}


def named_method(settings: Settings, encoders: Encoders) -> Method:
    """The settings must list their fields."""
    if settings.method not in METHODS:
        raise InputError(f"There is no method “{settings.method}”. Choose one of {', '.join(METHODS)}.")
    return METHODS[settings.method](settings, encoders)
