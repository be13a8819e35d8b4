"""The rows of the published table, and the trials that reproduce each."""

from dataclasses import dataclass
from typing import Literal

from erl_core.domain.experiments import Trial

ABT, DBLP = "abt-buy", "dblp-scholar"
FIELDS = {ABT: ("name", "description"), DBLP: ("title", "authors", "venue", "year")}
"""The first is the blocking field."""
FLOORS = {ABT: (0.278, 748), DBLP: (0.022, 4535)}
"""Floor MMR at k = 1, and the k for a zero floor."""
K = 50


@dataclass(frozen=True)
class Row:
    set: str
    title: str
    trial: Trial
    minutes: float
    """Roughly, for the first seed on one core. It only sets the order of the work."""
    published: tuple[float | None, float | None] = (None, None)
    """FLR and MMR, each the mean of three splits."""
    runs_on: Literal["any", "gpu", "cpu"] = "any"
    """A "cpu" row is a stand-in at k = 5 for one that takes hours, and is not comparable with the published one."""
    q1_of: str | None = None
    """For a row about the first gap quartile: whose decisions it counts."""


def _pretrained(name: str, minutes: float) -> list[Row]:
    methods = ("jw-mec", "jw-logistic", "cosine-mec", "cosine-logistic", "cosine-svm", "cosine-xgboost", "cosine-mlp")
    return [Row(name, method, Trial(method=method, k=K), minutes) for method in methods]


_CROSS = Trial(method="cross-encoder", k=K)
_TUNED_CROSS = _CROSS.but(tuned=True)
_MEC, _LOGISTIC = (Trial(method=f"cosine-{scorer}", tuned=True, k=K) for scorer in ("mec", "logistic"))
_Q1 = _LOGISTIC.but(kind="routing")

ROWS = [
    *_pretrained(ABT, 0.2),
    Row(ABT, "Pretrained cross-encoder", _CROSS, 20, (0.267, 0.278)),
    Row(ABT, "Fine-tuned cross-encoder", _TUNED_CROSS, 300, (0.041, 0.152), "gpu"),
    Row(ABT, "Fine-tuned cross-encoder, k = 5", _TUNED_CROSS.but(k=5), 25, (0.056, 0.219)),
    Row(ABT, "Fine-tuned bi-encoder + MEC", _MEC, 120, (0.124, 0.145)),
    Row(ABT, "Fine-tuned bi-encoder + logistic", _LOGISTIC, 120, (0.053, None)),
    Row(ABT, "Q1, logistic", _Q1, 301, (0.230, 0.706), "gpu", "scorer"),
    Row(ABT, "Q1, cross-encoder", _Q1, 301, (0.121, 0.400), "gpu", "cross-encoder"),
    Row(ABT, "Fine-tuned bi-encoder + MEC, k = 5", _MEC.but(k=5), 12, (0.124, 0.145), "cpu"),
    Row(ABT, "Fine-tuned bi-encoder + logistic, k = 5", _LOGISTIC.but(k=5), 12, (0.053, None), "cpu"),
    Row(ABT, "Q1, logistic, k = 5", _Q1.but(k=5), 26, (0.230, 0.706), "cpu", "scorer"),
    Row(ABT, "Q1, cross-encoder, k = 5", _Q1.but(k=5), 26, (0.121, 0.400), "cpu", "cross-encoder"),
    *_pretrained(DBLP, 8),
    Row(DBLP, "Pretrained cross-encoder", _CROSS, 35, (0.061, 0.026)),
    Row(DBLP, "Fine-tuned cross-encoder", _TUNED_CROSS, 450, (0.018, 0.014), "gpu"),
    Row(DBLP, "Fine-tuned cross-encoder, k = 5", _TUNED_CROSS.but(k=5), 40, (0.022, 0.013)),
    Row(DBLP, "Fine-tuned bi-encoder + MEC", _MEC, 200, (None, 0.011), "gpu"),
]
