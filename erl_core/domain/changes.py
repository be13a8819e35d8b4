"""What comes into force with a run, and when a person must see it first."""

from typing import Literal

from erl_core.domain.settings.base import Frozen

Waits = Literal["never", "on a loss", "on a change", "always"]


class Change(Frozen):
    """What a job was started for."""

    reason: str
    """Such as "link" or "refit", for the history."""
    versions: tuple[str, ...] = ()
    """Those that become their sources' files."""
    settings: tuple[str, ...] = ()
    """The names of the run's settings that become the project's."""
    waits: Waits = "on a loss"
    """When a person must see it first."""
