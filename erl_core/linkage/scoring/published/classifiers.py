"""The reference workflow's four classifiers. Each is kept as plain arrays, so that a saved model needs no pickle."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from erl_core.domain.errors import InputError
from erl_core.domain.odds import expit
from erl_core.domain.stages import Floats, Mask, State

CELLS = 2**22
"""The size of the largest table of pairs by support vectors or hidden units."""


@dataclass(frozen=True)
class Classifier:
    fit: Callable[[Floats, Mask, int], State]
    """From outcomes, whether each pair is a match, and the seed."""
    log_odds: Callable[[State, Floats], Floats]

    def probability(self, state: State, outcomes: Floats) -> Floats:
        return expit(self.log_odds(state, outcomes))


def _fit_logistic(outcomes: Floats, match: Mask, seed: int) -> State:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(random_state=seed).fit(outcomes, match)
    return {"weights": [model.coef_.T], "biases": [model.intercept_]}


def _fit_mlp(outcomes: Floats, match: Mask, seed: int) -> State:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # The cap is part of the recipe.
        model = MLPClassifier((64, 32), max_iter=300, random_state=seed).fit(outcomes, match)
    return {"weights": model.coefs_, "biases": model.intercepts_}


def _layers(state: State, outcomes: Floats) -> Floats:
    """A network of rectified layers. Logistic regression is one without hidden layers."""

    def forward(values: Floats) -> Floats:
        for weights, biases in zip(state["weights"][:-1], state["biases"][:-1], strict=True):
            values = np.maximum(values @ weights + biases, 0)
        return (values @ state["weights"][-1] + state["biases"][-1])[:, 0]

    return _in_chunks(forward, outcomes, len(state["biases"][0]))


def _fit_svm(outcomes: Floats, match: Mask, seed: int) -> State:
    """Platt's sigmoid on cross-validated margins, as SVC(probability=True) fitted before it was deprecated."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.model_selection import StratifiedKFold
    from sklearn.svm import SVC

    gamma = 1 / (outcomes.shape[1] * (float(outcomes.var()) or 1))  # The library's default, "scale".
    folds = StratifiedKFold(min(5, int(match.sum()), int((~match).sum())), shuffle=True, random_state=seed)
    (model,) = (
        CalibratedClassifierCV(SVC(gamma=gamma), cv=folds, ensemble=False).fit(outcomes, match).calibrated_classifiers_
    )
    svm, (sigmoid,) = model.estimator, model.calibrators
    return {
        "gamma": gamma,
        "vectors": svm.support_vectors_,
        "weights": -sigmoid.a_ * svm.dual_coef_[0],
        "bias": float(-sigmoid.a_ * svm.intercept_[0] - sigmoid.b_),
    }


def _svm(state: State, outcomes: Floats) -> Floats:
    from sklearn.metrics.pairwise import rbf_kernel

    def margin(values: Floats) -> Floats:
        return rbf_kernel(values, state["vectors"], state["gamma"]) @ state["weights"] + state["bias"]

    return _in_chunks(margin, outcomes, len(state["vectors"]))


def xgboost() -> ModuleType:
    try:
        import xgboost
    except ImportError:
        raise InputError(
            'The method cosine-xgboost needs an extra. Install erlink with: pip install ".[xgboost]"'
        ) from None
    return xgboost


def _fit_xgboost(outcomes: Floats, match: Mask, seed: int) -> State:
    model = xgboost().XGBClassifier(
        n_estimators=200, max_depth=4, learning_rate=0.1, eval_metric="logloss", random_state=seed
    )
    return {"trees": np.frombuffer(model.fit(outcomes, match).get_booster().save_raw("json"), dtype=np.uint8)}


def _trees(state: State, outcomes: Floats) -> Floats:
    trees = xgboost().Booster(model_file=bytearray(state["trees"].tobytes()))
    return _in_chunks(lambda values: trees.inplace_predict(values, predict_type="margin"), outcomes, 1)


def _in_chunks(function: Callable[[Floats], Floats], outcomes: Floats, width: int) -> Floats:
    step = max(1, CELLS // width)
    return np.concatenate([[], *(function(outcomes[start : start + step]) for start in range(0, len(outcomes), step))])


CLASSIFIERS = {
    "logistic": Classifier(_fit_logistic, _layers),
    "svm": Classifier(_fit_svm, _svm),
    "xgboost": Classifier(_fit_xgboost, _trees),
    "mlp": Classifier(_fit_mlp, _layers),
}
