"""What a transformer is fine-tuned on, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Transformer = Literal["bi-encoder", "cross-encoder"]


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled pairs of texts."""

    left: Sequence[str]
    right: Sequence[str]
    match: Sequence[bool]

    def __len__(self) -> int:
        return len(self.match)


@dataclass(frozen=True)
class Recipe:
    """The bi-encoder learns by contrastive loss, the cross-encoder by binary cross-entropy, both with AdamW."""

    epochs: int
    learning_rate: float = 2e-5
    batch_size: int = 16
    warm_up: float = 0.1
    """The share of the steps over which the learning rate rises. It then falls linearly to zero."""
    max_tokens: int | None = None
    """Longer inputs are cut, in training and afterwards. None is the encoder's usual limit."""
    frozen_layers: int | None = None
    """The word embeddings and this many of the lowest layers stay as they are. None trains everything."""
    group_by_length: bool = False
    """Batch examples of similar length, which saves the work spent on padding."""
    in_batch: bool = False
    """The bi-encoder learns from every two texts of a batch, by multi-similarity loss, and not just from its pairs."""
