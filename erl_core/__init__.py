"""Link records that describe the same person, product or paper.

The names in `__all__` are the whole public API. Everything else in the package is private.
"""

from typing import TYPE_CHECKING, Any

from erl_core.domain.errors import ErlinkError, InputError, ModelUnavailable

if TYPE_CHECKING:
    from erl_core.api import Explanation, Index, Result, dedupe, evaluate, labels, link, standardise, unify

__all__ = [
    "ErlinkError",
    "Explanation",
    "Index",
    "InputError",
    "ModelUnavailable",
    "Result",
    "dedupe",
    "evaluate",
    "labels",
    "link",
    "standardise",
    "unify",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that the command line starts without pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from erl_core import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
