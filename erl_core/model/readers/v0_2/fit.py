"""A fit with two perceptrons: one for the look of a pair, and a judge of the kinds of evidence."""

from typing import Literal

import numpy as np

from erl_core.domain.odds import softmax
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Arrays, Floats, Rows, State
from erl_core.linkage.comparison.outcomes import Table, as_arrays
from erl_core.linkage.scoring.auto.agreement import Patterns
from erl_core.linkage.scoring.auto.model import COLUMNS, EVIDENCE, MIXTURE, START, TAUGHT, Contested, Standing
from erl_core.linkage.scoring.auto.rivals import Signs
from erl_core.linkage.scoring.auto.scorer import LINKER
from erl_core.linkage.scoring.auto.typed import Typed
from erl_core.model.readers.v0_2.summary import Summarising

OWN_WORD = 1.5
"""The most that the judge adds to the evidence, or takes from it."""
MIXTURE_SAY, CROWD = 0.9, 4


def has_a_judge(state: State) -> bool:
    return state.get(LINKER, {}).get("format") == 1


class Network(Typed):
    """A multilayer perceptron with rectified units."""

    inputs: list[str]
    weights: list[np.ndarray]
    biases: list[np.ndarray]

    def __call__(self, features: Signs, size: int) -> Floats:
        """A row for each output and a column for each pair."""
        given = [(place, features[name]) for place, name in enumerate(self.inputs) if name in features]
        varying = [(place, values) for place, values in given if isinstance(values, np.ndarray)]
        fixed = (self.weights[0][:, place] * value for place, value in given if not isinstance(value, np.ndarray))
        bias = self.biases[0] + sum(fixed)
        layer = np.array([values for _, values in varying], np.float32).reshape(len(varying), size)
        layer = self.weights[0][:, [place for place, _ in varying]] @ layer
        layer += bias.astype(np.float32)[:, None]
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            layer = weights @ np.maximum(layer, 0, out=layer)
            layer += bias[:, None]
        return layer


class Prior(Typed):
    look: Network
    """The log odds of a match from how the pair looks, with no regard to its rivals or to what the files teach."""
    judge: Network
    """How far to trust each kind of evidence, and what to add to it."""


class JudgedFit(Contested):
    format: Literal[1] = 1
    prior: Prior
    columns: Summarising

    def look(self, outcomes: Table, patterns: Patterns, fitted: Floats) -> Floats:
        return self.prior.look(self.columns.summary(outcomes, patterns), len(outcomes))[0]

    def log_odds(self, case: Rows, outcomes: Table, standing: Standing) -> Floats:
        """The beliefs by each kind of evidence, weighted by the judge's trust in it, plus the judge's own word."""
        patterns = self.columns.patterns(outcomes)
        features = self.columns.outline(outcomes, patterns) | self.signs(standing)
        features["worst column"] = np.arcsinh(self.weights.by_field(patterns).min(axis=1) / 2)
        said = self.prior.judge(features, len(case))
        trust = softmax(said[[1 + EVIDENCE.index(name) for name in self.contests]])
        log_odds = (trust * standing.beliefs).sum(axis=0) + OWN_WORD * np.tanh(said[0] / OWN_WORD)
        return self._heeding_decoys(log_odds, standing)

    def _heeding_decoys(self, log_odds: Floats, standing: Standing) -> Floats:
        """Among people, only the mixture has seen these files' relatives. So it has a say, if the files support it.

        It has none against a member of a large cluster, whose values are common only because the cluster is large.
        """
        if not self.mixture or Kind.NAME not in self.columns.kinds:
            return log_odds
        # Between two files with fields to spare it needs no support: where nobody matches, it alone knows that.
        spare = 0 if self.one_file else self.columns.information.sum() - np.log(self.columns.records + 1)
        support = max(np.interp(self.contests[MIXTURE].accord, (0.35, 0.6), (0, 1)), np.interp(spare, (15, 25), (0, 1)))
        support *= self.records / (self.records + 300)
        change = standing.beliefs[list(self.contests).index(MIXTURE)] - log_odds
        return log_odds + MIXTURE_SAY * support * np.where(standing.by_a.crowd[0] > CROWD, change.clip(0), change)

    def by_field(self, outcomes: Table) -> Arrays:
        """Each pair's evidence by field, with the log odds that it starts from in a last column."""
        if self.taught and not self.mixture:
            return as_arrays(self.taught.by_field(outcomes).assign(**{START: self.contests[TAUGHT].prior}))
        name, weights = (MIXTURE, self.mixture) if self.mixture else (COLUMNS, self.weights)
        table = weights.by_field(self.columns.patterns(outcomes)).astype(float)
        table[:, -1] = self.contests[name].prior
        return dict(zip([*self.columns.names, START], table.T, strict=True))
