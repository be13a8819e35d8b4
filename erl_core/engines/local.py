"""The engine for whole files in memory."""

from dataclasses import dataclass

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Method, Pairs, Progress, Scores, State, silent, within
from erl_core.linkage import pipeline


@dataclass(frozen=True, eq=False)
class Local:
    inputs: Inputs
    settings: Settings
    method: Method
    labels: Labels
    state: State | None = None
    compared: Compared | None = None

    def block(self, progress: Progress) -> Pairs:
        if self.compared:
            return self.compared.pairs
        return pipeline.find_candidates(self.inputs, self.settings, self.method, progress)

    def compare(self, candidates: Pairs, progress: Progress) -> Compared:
        return self.compared or Compared(candidates, self.method.comparer.compare(self.inputs, candidates, progress))

    def fit(self, compared: Compared, progress: Progress) -> State:
        if self.state is not None:
            return self.state
        return self.method.scorer.fit(self.inputs, compared, self.labels, progress)

    def score(self, state: State, compared: Compared) -> Scores:
        return self.method.scorer.score(state, self.inputs, compared)

    def decide(self, state: State, compared: Compared, scores: Scores) -> Run:
        return pipeline.decide(self.inputs, self.settings, compared, scores, state, self.labels)


def link(
    inputs: Inputs,
    settings: Settings,
    method: Method,
    labels: Labels,
    *,
    state: State | None = None,
    compared: Compared | None = None,
    progress: Progress = silent,
) -> Run:
    """Link with a method. A given `state` is applied without fitting, and given `compared` pairs are reused."""
    if state is not None:
        inputs, labels = pipeline.recalling(inputs, state), Labels.of()
    return pipeline.run(Local(inputs, settings, method, labels, state, compared), progress)


def compare_candidates(inputs: Inputs, settings: Settings, method: Method, progress: Progress = silent) -> Compared:
    engine = Local(inputs, settings, method, Labels.of())
    return engine.compare(engine.block(within(progress, 0, 0.5)), within(progress, 0.5, 1))
