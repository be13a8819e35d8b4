"""The cross-encoder's score as one more measure of the correction that labels teach.

It is too slow to read every pair. So the scorer learns from the labels both without the score and with it: the first
finds the hard cases, and the second decides those once they are read.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.stages import (
    Compared,
    CrossEncoder,
    Floats,
    Mask,
    Pairs,
    Progress,
    Rows,
    Scorer,
    Scores,
    State,
    silent,
)
from erl_core.linkage.blocks import both_ways, ranks
from erl_core.linkage.comparison.cosines import CROSS_SCORE
from erl_core.linkage.pipeline import decide
from erl_core.linkage.routing import routes
from erl_core.linkage.terms.texts import serialise
from erl_core.linkage.tuning.held_out import HeldOut, pair_keys

READING = "blend"
"""The key in a state of how the cross-encoder reads: its `fields`, the gap `quartiles`, and what the scorer `learnt`
with its score."""

Scoring = Callable[[State, Compared], Scores]


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads the cases that `scores`, which were made without the cross-encoder, find hard."""

    inputs: Inputs
    settings: Settings
    compared: Compared
    scores: Scores
    cross: CrossEncoder
    progress: Progress = silent
    only: pd.Index | None = None
    """The A ids to learn from or to be judged on. No other case is read, nor any pair that it knows by heart."""

    def learnt(self, state: State, fit: Callable[[Compared], State]) -> State:
        """The state with what a `fit` makes otherwise of it, given the score."""
        keys = pair_keys(self.inputs, self.compared.pairs[labelled := self._of_only()], state[READING]["fields"])
        raw = np.full(len(self.compared.pairs), np.nan, np.float32)
        raw[labelled] = HeldOut.kept_in(state, "cross-encoder").find(keys)[1]
        read = self.route(state[READING]["quartiles"])[1]
        raw[read] = self._raw(state, read)
        learnt = {key: value for key, value in fit(self._measured(raw)).items() if value is not state.get(key)}
        return state | {READING: state[READING] | {"learnt": learnt}}

    def rescored(self, state: State, score: Scoring) -> Scores:
        rows, read = self.route(state[READING]["quartiles"])
        encoded = np.zeros(len(self.inputs.a), dtype=bool)
        encoded[rows] = True
        scores = self._with_score(state, score, read, encoded) if len(read) else self.scores
        figures = {
            "cross_encoder": {"cases": len(rows), "pairs": len(read), "candidate_pairs": len(self.compared.pairs)}
        }
        return replace(scores, cross_encoded=encoded, figures=scores.figures | figures)

    def quartiles(self, labels: Labels) -> list[float]:
        return routes.gap_quartiles(self._cases(), labels)

    def route(self, quartiles: list[float]) -> tuple[Rows, Rows]:
        """The A rows that go to the cross-encoder, and the positions of the pairs that it reads."""
        rule, size = self.settings.routing, len(self.inputs.a)
        pairs, source = self._from_each_case()
        probability = self.scores.probability[source]
        near = probability >= rule.near_best * self._best(self.scores.probability)[pairs.a]
        near &= ranks(pairs.a, probability) < routes.MOST_CANDIDATES
        rows = routes.hard_cases(self._cases(), rule.cross_encoder, rule.order, quartiles)
        rows = routes.within_allowance(rows, np.bincount(pairs.a[near], minlength=size), rule, len(self.compared.pairs))
        if self.only is not None:
            rows = rows[self.inputs.a.ids.isin(self.only)[rows]]
        chosen = pairs[near & np.isin(pairs.a, rows)]
        return rows, np.flatnonzero(np.isin(self._unordered(self.compared.pairs).keys, self._unordered(chosen).keys))

    def read(self, fields: list[int], rows: Rows) -> Floats:
        """The cross-encoder's own score for the pairs at these positions."""
        pairs = self._unordered(self.compared.pairs[rows])
        return self.cross.predict(*serialise(self.inputs, pairs, fields), self.progress)

    def _with_score(self, state: State, score: Scoring, read: Rows, encoded: Mask) -> Scores:
        case, old = self.compared.pairs.a, self.scores
        raw = np.full(len(case), np.nan, np.float32)
        raw[read] = self._raw(state, read)
        new, is_read = score(state | state[READING]["learnt"], self._measured(raw)), np.zeros_like(encoded)
        is_read[case[~np.isnan(raw)]] = True
        assert old.any_partner is not None and new.any_partner is not None
        return replace(
            old,
            probability=np.where(is_read[case], new.probability, old.probability),
            order=np.where(is_read[case], new.ranking, old.ranking),
            any_partner=np.where(is_read, new.any_partner, old.any_partner),
        )

    def _raw(self, state: State, rows: Rows) -> Floats:
        fields = state[READING]["fields"]
        keys = pair_keys(self.inputs, self.compared.pairs[rows], fields)
        by_heart, raw = HeldOut.kept_in(state, "cross-encoder").find(keys)
        if (unread := np.isnan(raw) if self.only is None else ~by_heart).any():
            raw[unread] = self.read(fields, rows[unread])
        return raw

    def _measured(self, raw: Floats) -> Compared:
        outcomes = self.compared.outcomes
        return replace(
            self.compared, outcomes=pd.concat([outcomes, pd.Series(raw, outcomes.index, name=CROSS_SCORE)], axis=1)
        )

    def _of_only(self) -> Rows:
        return np.flatnonzero(self.inputs.a.ids.isin(self.only)[self.compared.pairs.a])

    def _cases(self) -> pd.DataFrame:
        return routes.with_linked(decide(self.inputs, self.settings, self.compared, self.scores, {}, Labels.of()).cases)

    def _from_each_case(self) -> tuple[Pairs, Rows]:
        pairs = self.compared.pairs
        return both_ways(pairs) if self.inputs.one_file else (pairs, np.arange(len(pairs)))

    def _best(self, probability: Floats) -> Floats:
        pairs, source = self._from_each_case()
        best = np.zeros(len(self.inputs.a))
        np.maximum.at(best, pairs.a, probability[source])
        return best

    def _unordered(self, pairs: Pairs) -> Pairs:
        """In one file, a pair gets the same score from either end."""
        return Pairs(np.minimum(pairs.a, pairs.b), np.maximum(pairs.a, pairs.b)) if self.inputs.one_file else pairs


@dataclass(frozen=True, eq=False)
class WithTransformers:
    """A scorer whose model holds the fine-tuned transformers. If one is a cross-encoder, it reads the hard cases."""

    scorer: Scorer
    tuned: State
    reader: Callable[..., Reader]
    """Given its inputs, compared and scores, and perhaps `only`."""

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        state = self.scorer.fit(inputs, compared, labels, progress) | self.tuned
        if READING not in state:
            return state
        scores = self.scorer.score(state, inputs, compared)
        reader = self.reader(inputs=inputs, compared=compared, scores=scores, only=labels.a_ids)
        return reader.learnt(state, lambda measured: self.scorer.fit(inputs, measured, labels))

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        return self.scorer.weights(state, outcomes)

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        scores = self.scorer.score(state, inputs, compared)
        if READING not in state:
            return scores
        reader = self.reader(inputs=inputs, compared=compared, scores=scores)
        return reader.rescored(state, lambda state, measured: self.scorer.score(state, inputs, measured))
