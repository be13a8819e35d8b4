"""What the server tells the worker that proposes standards."""

from erl_core.domain.settings.base import Frozen


class Proposing(Frozen):
    column: str
    known: tuple[tuple[str, int, str], ...]
    """The value, rows and standard of the mapping so far."""
