"""Scorers that link a case's top candidate only above a threshold, which is chosen on validation pairs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.odds import expit
from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Comparer, Floats, Mask, Progress, Scores, State, silent, within
from erl_core.linkage.scoring.published.classifiers import Classifier
from erl_core.linkage.scoring.published.training_pairs import training_pairs

THRESHOLDS = np.arange(10, 91, 5) / 100


@dataclass(frozen=True)
class ClassifierScorer:
    classifier: Classifier
    comparer: Comparer
    settings: Settings

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        fitting, validation = training_pairs(inputs, compared.pairs, labels, self.settings).split(self.settings.seed)
        seen = self.comparer.compare(inputs, fitting.pairs, within(progress, 0, 0.3)).to_numpy(float)
        unseen = self.comparer.compare(inputs, validation.pairs, within(progress, 0.3, 0.4)).to_numpy(float)
        progress("Fitting the classifier", 0.4)
        model = self.classifier.fit(seen, fitting.match, self.settings.seed)
        threshold = best_threshold(self.classifier.probability(model, unseen), validation.match)
        return {"classifier": model, "threshold": threshold, "typical": seen.mean(axis=0)}

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        """The log-odds that a pair would lose if one field's outcome were that of the average training pair."""
        values = outcomes.to_numpy(float)
        whole = self.classifier.log_odds(state["classifier"], values)
        without = [np.where(one, state["typical"], values) for one in np.eye(values.shape[1], dtype=bool)]
        losses = [whole - self.classifier.log_odds(state["classifier"], rest) for rest in without]
        return pd.DataFrame(np.transpose(losses), columns=outcomes.columns)

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        log_odds = self.classifier.log_odds(state["classifier"], compared.outcomes.to_numpy(float))
        return Scores(expit(log_odds), state["threshold"], order=log_odds)


@dataclass(frozen=True)
class CrossEncoderScorer:
    """The threshold applies to the raw score. The sigmoid only puts score and threshold on the scale of a run."""

    comparer: Comparer
    settings: Settings

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        _, validation = training_pairs(inputs, compared.pairs, labels, self.settings).split(self.settings.seed)
        raw = self.comparer.compare(inputs, validation.pairs, progress).to_numpy(float)[:, 0]
        return {"threshold": best_threshold(raw, validation.match)}

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        return outcomes

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        raw = compared.outcomes.to_numpy(float)[:, 0]
        everything = np.ones(len(inputs.a), dtype=bool)
        return Scores(expit(raw), float(expit(state["threshold"])), order=raw, cross_encoded=everything)


def best_threshold(score: Floats, match: Mask) -> float:
    """The one of 0.10, 0.15, ... 0.90 with the best F1 over pairs. Of equals, the lowest."""
    above = score > THRESHOLDS[:, None]
    return float(THRESHOLDS[np.argmax(2 * (above & match).sum(axis=1) / (above.sum(axis=1) + match.sum()))])
