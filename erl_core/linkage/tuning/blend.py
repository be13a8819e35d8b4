"""A second opinion on the hard cases: the cross-encoder's score corrects the scorer's log-odds.

Left to decide alone, a cross-encoder does worse than a strong first stage. As a correction that is shrunk towards none,
it moves a probability only as far as held-out labels show that it should.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, CrossEncoder, Floats, Pairs, Progress, Rows, Scorer, Scores, State, silent
from erl_core.linkage.blocks import both_ways, ranks
from erl_core.linkage.known import known_matches
from erl_core.linkage.pipeline import decide
from erl_core.linkage.routing import routes
from erl_core.linkage.scoring.auto.supervised import posterior
from erl_core.linkage.terms.texts import serialise

BLEND = "blend"
SURE = 1e-3
"""Probabilities nearer than this to 0 or 1 are taken as this near, so that the cross-encoder can still move them."""
SPREADS = np.array([0.0, 0.0, 1.0, 1.0])
"""The prior spreads of the weights of `_features`. The shift and the slope stay as they are, or a cross-encoder that
knows nothing could win at the gate by recalibrating the first stage."""


@dataclass(frozen=True, eq=False)
class WithTransformers:
    """A scorer whose model holds the fine-tuned transformers, and that blends if one of them is a cross-encoder."""

    scorer: Scorer
    settings: Settings
    cross: CrossEncoder
    tuned: State
    reading: Progress = silent
    only: pd.Index | None = None

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        return self.scorer.fit(inputs, compared, labels, progress) | self.tuned

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        return self.scorer.weights(state, outcomes)

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        scores = self.scorer.score(state, inputs, compared)
        if BLEND not in state:
            return scores
        return Blender(inputs, self.settings, compared, scores, self.cross).apply(state[BLEND], self.reading, self.only)


@dataclass(frozen=True, eq=False)
class Blender:
    """Works on the scores of one first stage, whose `order` is log-odds."""

    inputs: Inputs
    settings: Settings
    compared: Compared
    scores: Scores
    cross: CrossEncoder

    def trial(self, fields: list[int], held_out: Labels, progress: Progress = silent) -> pd.DataFrame:
        """What `fit_blend` takes, for labels that neither the first stage nor the cross-encoder has seen."""
        _, read = self._route(self.quartiles(held_out), held_out.a_ids)
        pairs = self.compared.pairs[read]
        truth = known_matches(self.inputs, pairs, held_out)
        raw = self._read(fields, pairs, progress)
        return pd.DataFrame({"case": pairs.a, "probability": self.scores.probability[read], "raw": raw, "truth": truth})

    def quartiles(self, labels: Labels) -> list[float]:
        return routes.gap_quartiles(self._cases(), labels)

    def apply(self, blend: State, progress: Progress = silent, only: pd.Index | None = None) -> Scores:
        """The scores with the routed pairs corrected. `only` spares the work on all but these A ids."""
        scores, pairs = self.scores, self.compared.pairs
        rows, read = self._route(blend["quartiles"], only)
        raw = self._read(blend["fields"], pairs[read], progress)
        features = _features(pairs.a[read], scores.probability[read], (raw - blend["centre"]) / blend["spread"])
        log_odds = features[:, 1] + features @ blend["weights"]
        probability = scores.probability.copy()
        order = logit(probability) if scores.order is None else scores.order.copy()
        probability[read], order[read] = expit(log_odds), log_odds
        encoded = np.zeros(len(self.inputs.a), dtype=bool)
        encoded[rows] = True
        any_partner = scores.any_partner
        if any_partner is not None:
            # The chance of a partner other than the best candidate, given that it is not the best, stays as it was.
            old, new = self._best(scores.probability), self._best(probability)
            elsewhere = ((any_partner - old) / np.maximum(1 - old, SURE)).clip(0, 1)
            any_partner = np.where(encoded, new + (1 - new) * elsewhere, any_partner)
        figures = {"cross_encoder": {"cases": len(rows), "pairs": len(read), "candidate_pairs": len(pairs)}}
        changes = {"probability": probability, "order": order, "any_partner": any_partner, "cross_encoded": encoded}
        return replace(scores, **changes, figures=scores.figures | figures)  # type: ignore[arg-type]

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

    def _route(self, quartiles: list[float], only: pd.Index | None) -> tuple[Rows, Rows]:
        """The A rows that go to the cross-encoder, and the positions of the pairs that it reads."""
        rule, size = self.settings.routing, len(self.inputs.a)
        pairs, source = self._from_each_case()
        probability = self.scores.probability[source]
        near = probability >= rule.near_best * self._best(self.scores.probability)[pairs.a]
        near &= ranks(pairs.a, probability) < routes.MOST_CANDIDATES
        rows = routes.hard_cases(self._cases(), rule.cross_encoder, rule.order, quartiles)
        rows = routes.within_allowance(rows, np.bincount(pairs.a[near], minlength=size), rule, len(self.compared.pairs))
        if only is not None:
            rows = rows[self.inputs.a.ids.isin(only)[rows]]
        chosen = pairs[near & np.isin(pairs.a, rows)]
        return rows, np.flatnonzero(np.isin(self._unordered(self.compared.pairs).keys, self._unordered(chosen).keys))

    def _unordered(self, pairs: Pairs) -> Pairs:
        """In one file, a pair gets the same score from either end."""
        return Pairs(np.minimum(pairs.a, pairs.b), np.maximum(pairs.a, pairs.b)) if self.inputs.one_file else pairs

    def _read(self, fields: list[int], pairs: Pairs, progress: Progress) -> Floats:
        return self.cross.predict(*serialise(self.inputs, self._unordered(pairs), fields), progress)


def fit_blend(trials: pd.DataFrame) -> State:
    """From the trials of all the folds, whose cross-encoders give log odds on one scale."""
    raw, truth = trials["raw"].to_numpy(float), trials["truth"].to_numpy(float)
    centre, spread = (float(raw.mean()), float(raw.std()) or 1.0) if len(raw) else (0.0, 1.0)
    features = _features(trials["case"].to_numpy(), trials["probability"].to_numpy(), (raw - centre) / spread)
    known = ~np.isnan(truth)
    return {
        "centre": centre,
        "spread": spread,
        "weights": fit_correction(features[known], truth[known]),
        "pairs": len(raw),
    }


def fit_correction(features: Floats, truth: Floats) -> list[float]:
    """The same Bayesian correction as of any other measure, from the first stage's log odds: no labels, no change."""
    spreads = SPREADS[: features.shape[1]]
    return (spreads * posterior.fit(features * spreads, features[:, 1], truth, np.ones(len(truth))).mean).tolist()


def _features(case: Rows, probability: Floats, score: Floats) -> Floats:
    """A cross-encoder ranks a case's candidates better than it judges one, so it also says how far each is behind."""
    behind = score - pd.Series(score).groupby(case).transform("max").to_numpy()
    return np.column_stack([np.ones(len(score)), logit(probability.astype(float).clip(SURE, 1 - SURE)), score, behind])
