"""The transformer models, and which cases go to them or to clerks."""

from typing import Literal, Self

from pydantic import Field, model_validator

from erl_core.domain.settings.base import Frozen


class Neural(Frozen):
    bi_encoder: str = Field(default="sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    """A name on the Hugging Face hub, or a folder."""
    cross_encoder: str = Field(default="cross-encoder/ms-marco-MiniLM-L6-v2", min_length=1)
    fine_tune: bool = False
    epochs: int | None = Field(default=None, ge=1, le=100)
    """None, here and for the learning rate, is what suits the model being tuned."""
    learning_rate: float | None = Field(default=None, gt=0, lt=1)
    training_pairs: int | None = Field(default=None, ge=2)
    """The most pairs that a model trains on, over all epochs. None is a cap that suits the CPU or the GPU."""
    confidence: float = Field(default=0.8, ge=0.5, le=1)
    """The share of bootstrap samples that a fine-tuned model must win to be adopted."""


PRESETS = {
    "English": Neural(),
    "Multilingual": Neural(
        bi_encoder="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        cross_encoder="cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    ),
}


class Route(Frozen):
    """Which cases are hard.

    "quartile" takes the `value` lowest quarters by gap, "gap" the gaps below `value`, "risk" the risks of at least
    `value`, and "budget" the `value` hardest cases. "error-rate" takes the riskiest cases until the model's own
    estimates of FLR and MMR are at most `value`.
    """

    by: Literal["none", "quartile", "gap", "risk", "budget", "error-rate"] = "none"
    value: float = Field(default=0, ge=0, allow_inf_nan=False)
    at_least: int = Field(default=0, ge=0)
    """So many of the hardest cases are taken even if they seem easy, but never more than a quarter for this reason."""

    @model_validator(mode="after")
    def _value_suits(self) -> Self:
        if self.by == "quartile" and self.value not in (1, 2, 3, 4):
            raise ValueError("a number of quartiles is 1, 2, 3 or 4")
        if self.by == "budget" and self.value % 1:
            raise ValueError("a budget is a whole number of cases")
        if self.by in ("gap", "risk", "error-rate") and self.value > 1:
            raise ValueError(f"the {self.by} must lie between 0 and 1")
        return self


class Routing(Frozen):
    cross_encoder: Route = Route(by="risk", value=0.03)
    """Applies once a fine-tuned cross-encoder is in force."""
    near_best: float = Field(default=0.01, ge=0, le=1)
    """The cross-encoder reads a candidate only if its probability is at least this share of the best one's."""
    cross_encoder_pairs: int | None = Field(default=None, ge=1)
    """The most pairs that it reads. None is a quarter of the candidate pairs, or 10,000 if that is fewer."""
    clerks: Route = Route(by="risk", value=0.1, at_least=50)
    order: Literal["risk", "gap"] = "risk"
    """What makes one case harder than another, in the queue and for a budget."""
    sample: int = Field(default=0, ge=0)
    """Clerks first get a simple random sample of so many records."""
