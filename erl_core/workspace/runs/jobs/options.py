"""What each job is told, besides its files, settings and labels. The server imports this, and none of the jobs."""

from erl_core.domain.experiments import Basis, Plan
from erl_core.domain.settings.base import Frozen
from erl_core.domain.training import Transformer


class OnRun(Frozen):
    run: str


class LinkOptions(Frozen):
    earlier: str | None
    """A run to build on."""
    same_files: bool
    """As that run's."""
    keep_model: bool = False
    at_least: int | None = None
    """The number of easy cases that this run alone sends to clerks."""


class RefreshOptions(OnRun):
    compare_with: tuple[tuple[str, str], ...]
    """The files of the run in force, and then those that answers were given on, so that the server finds them
    compared. None of them if ids no longer mean what they did."""


class ThresholdOptions(OnRun):
    threshold: float
    names: tuple[str, ...]
    sizes: tuple[int, ...]
    """Of the run's files, for its notes."""


class TrainOptions(OnRun):
    role: Transformer


class ExperimentOptions(Frozen):
    experiment: str
    plan: Plan
    basis: Basis
