"""The engine for whole files in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import UNSAMPLED, Compared, Method, Pairs, Progress, Scores, State, silent, within
from erl_core.domain.threads import meanwhile
from erl_core.linkage import pipeline
from erl_core.linkage.blocking.constraints import satisfying
from erl_core.linkage.blocking.placeholders import PLACEHOLDERS, Placeholders, placeholders_for
from erl_core.linkage.blocks import concatenate
from erl_core.linkage.comparison.outcomes import as_arrays, by_column
from erl_core.linkage.deciding.sampling import Sample, pairs_to_sample
from erl_core.linkage.terms.copies import copies_of, fingerprints
from erl_core.linkage.tuning.reading import READING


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
        with meanwhile(lambda: self.method.prepare(self.inputs)):
            return pipeline.find_candidates(self.inputs, self.settings, self.method, progress, self._placeholders)

    def compare(self, candidates: Pairs, progress: Progress) -> Compared:
        return self.compared or Compared(candidates, self.method.comparer.compare(self.inputs, candidates, progress))

    def fit(self, compared: Compared, progress: Progress) -> State:
        if self.state is not None:
            return self.state
        state = self.method.scorer.fit(self.inputs, compared, self.labels, progress)
        return state | {PLACEHOLDERS: self._placeholders} if self._placeholders else state

    def score(self, state: State, compared: Compared) -> Scores:
        return self.method.scorer.score(state, self.inputs, compared)

    def decide(self, state: State, compared: Compared, scores: Scores) -> Run:
        samples = self.inputs.one_file and UNSAMPLED not in state
        sample = self._sample(state, compared, scores) if samples else None
        return pipeline.decide(self.inputs, self.settings, compared, scores, state, self.labels, sample)

    @cached_property
    def _placeholders(self) -> Placeholders:
        return placeholders_for(self.inputs, self.settings, self.state)

    def _sample(self, state: State, compared: Compared, scores: Scores) -> Sample | None:
        """The pairs are scored among the candidates of their records, since a pair without rivals looks better."""
        inputs, fingerprint = self.inputs, fingerprints(self.inputs)
        drawn = pairs_to_sample(fingerprint, compared.pairs, scores.probability, scores.threshold)
        if not len(drawn := satisfying(inputs, self.settings.blocking.same, drawn)):
            return None
        once = np.arange(len(compared.pairs))[copies_of(inputs).of_distinct(compared.pairs)[1]]
        rivals = once[np.isin(fingerprint, fingerprint[np.append(drawn.a, drawn.b)])[compared.pairs.a[once]]]
        pairs = concatenate([compared.pairs[rivals], drawn])
        old, new = as_arrays(compared.outcomes), as_arrays(self.method.comparer.compare(inputs, drawn))
        order = np.argsort(pairs.a, kind="stable")
        outcomes = by_column(lambda name: np.append(old[name][rivals], new.pop(name))[order], old)
        # A cross-encoder has spent its allowance on the hard cases.
        first_stage = {key: value for key, value in state.items() if key != READING}
        found = self.score(first_stage, Compared(pairs[order], outcomes))
        own = np.argsort(order)[len(rivals) :]
        return Sample(drawn, found.probability[own], found.ranking[own])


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
