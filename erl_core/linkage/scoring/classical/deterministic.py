"""Exact and all-but-n matching: a rule in the place of a model."""

from dataclasses import dataclass

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Compared, Progress, Scores, State, silent
from erl_core.linkage.comparison.agreement import AGREES

NOTE = "This method applies a rule, so each probability is 1 or 0 and the risks say nothing. A blank does not agree."


@dataclass(frozen=True)
class DeterministicScorer:
    n: int
    """The number of fields that may fail to agree."""

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        return {}

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        return 2.0 * (outcomes == AGREES) - 1

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        differing = (compared.outcomes.to_numpy() != AGREES).sum(axis=1)
        return Scores((differing <= self.n).astype(float), order=-differing.astype(float), notes=(NOTE,))
