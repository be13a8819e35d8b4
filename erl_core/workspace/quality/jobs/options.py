"""What the job that draws an audit is told."""

from erl_core.domain.settings.base import Frozen


class AuditOptions(Frozen):
    run: str
    size: int
    seed: int
    order: str | None
    """The file of an audit that is being extended."""
    taken: list[int]
    """The rows that it has already."""
    column: str
    group: str
    """If given, the further cases are those with this value in that column."""
