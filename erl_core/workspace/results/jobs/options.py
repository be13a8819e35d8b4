"""What the job that explains a pair is told."""

from erl_core.domain.settings.base import Frozen


class ExplainOptions(Frozen):
    run: str
    rows: tuple[int, int]
    """Of the two records."""
