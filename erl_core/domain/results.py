"""What a run produces."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.questions import Survey
from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, State

TaskName = Literal["link", "dedupe", "unify"]
_FITTED_ON = {"link": "two files", "dedupe": "one file", "unify": "many sources"}

LINK_COLUMNS = ["a_id", "b_id", "probability", "gap", "risk", "decided_by"]


class DecidedBy(StrEnum):
    SCORER = "scorer"
    CROSS_ENCODER = "cross-encoder"
    RULE = "rule"
    CLERK = "clerk"
    """A label decided, whether it was given on the Review screen or imported."""


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted scorer with the settings that it needs. It holds no value that fewer than ten records share."""

    settings: Settings
    state: State
    one_file: bool | None = None
    """Whether it was fitted on the duplicates within one file. Some models of 0.1.0 and 0.2.0 do not say."""

    @property
    def task(self) -> TaskName | None:
        if self.settings.sources:
            return "unify"
        return None if self.one_file is None else "dedupe" if self.one_file else "link"

    def check_fits(self, task: TaskName, settings: Settings) -> None:
        """Refuse work for which the fitted state would mean nothing."""
        own = self.task
        if own != task and (own or task == "unify"):
            files, commands = (_FITTED_ON[own], own) if own else ("one or two files", "link or dedupe")
            raise InputError(f"The saved model was fitted on {files}. Use it with {commands}, or {task} without it.")
        if settings.method != self.settings.method:
            raise InputError(
                f"The saved model is of the method {self.settings.method}, not {settings.method}. "
                f"Keep its method, or {task} without it."
            )
        wanted, fitted = (
            {(pair.name, pair.kind, pair.embed) for pair in one.fields} for one in (settings, self.settings)
        )
        if task != "unify" and wanted and wanted != fitted:
            raise InputError(f"The saved model was fitted on other fields. Keep its fields, or {task} without it.")


@dataclass(frozen=True, eq=False)
class Run:
    """One automatic linkage. Labels taught its model but do not overrule it here: `linkage.final` lays them on top."""

    model: Model
    cases: pd.DataFrame
    """One row for each A record, in file order.

    LINK_COLUMNS, with b_id "" when unlinked; best_b_id, the top candidate even when unlinked; and review, true when a
    rule, the scorer or the routing sends the case to a clerk. With one file there are also cluster_id, weakest_join
    and fingerprint, and b_id is the record's closest partner in its cluster.
    """
    listing: pd.DataFrame | Callable[[], pd.DataFrame]
    """The candidates, or what gives them. Their ids take more memory than all else, and plain links need none."""
    threshold: float
    one_file: bool
    learned_from: pd.Index
    """The A ids whose labels the model saw. Error rates must leave them out."""
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    compared: Compared | None = None
    """Hand this back to the pipeline to refit without blocking and comparing again."""
    inputs: Inputs | None = None
    """The standardised fields, with all that was worked out about them. Only a run that was just made has them."""
    surveys: tuple[Survey, ...] = ()
    """One for each linkage that was fitted by a method which asks questions."""

    @property
    def candidates(self) -> pd.DataFrame:
        """One row for each candidate pair, in the order of A and then of rank.

        a_id, b_id, rank (1 is the most probable), block_rank (1 is the blocker's nearest), probability, and rule (the
        action of the rule that applies, or ""). With one file a pair is listed from both ends, and one that was sampled
        for clustering has block_rank 0.
        """
        return self.listing if isinstance(self.listing, pd.DataFrame) else self.listing()

    @property
    def settings(self) -> Settings:
        """The settings as used, with the suggested fields filled in."""
        return self.model.settings
