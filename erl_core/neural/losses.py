"""The two ways in which examples are batched, and a batch becomes a loss."""

import numpy as np
import pandas as pd
import torch
from sentence_transformers import CrossEncoder
from sentence_transformers.sentence_transformer.losses import ContrastiveLoss

from erl_core.domain.stages import Pairs, Rows
from erl_core.domain.training import Examples
from erl_core.entities.components import components
from erl_core.neural.networks import Network, forward, token_counts

PULL, PUSH, BORDER = 4.0, 30.0, 0.6
"""The α, β and λ of the multi-similarity loss."""


class Pairwise:
    """Each example counts alone: by binary cross-entropy for a cross-encoder, and contrastive loss for a bi-encoder."""

    def __init__(self, network: Network, examples: Examples, group_by_length: bool) -> None:
        self._network, self._columns = network, (examples.left, examples.right)
        self._lengths = token_counts(network, self._columns) if group_by_length else np.zeros(len(examples), dtype=int)
        self._targets = torch.tensor(np.asarray(examples.match, dtype=np.float32), device=network.device)

    def epoch(self, size: int, rng: np.random.Generator) -> list[Rows]:
        """Shuffled batches. The noise keeps examples of one length from meeting in every epoch."""
        order = np.argsort(self._lengths + rng.uniform(0, 6, len(self._lengths)))
        return [order[start : start + size] for start in rng.permutation(np.arange(0, len(order), size))]

    def loss(self, rows: Rows) -> torch.Tensor:
        network, targets = self._network, self._targets[rows]
        left, right = ([side[row] for row in rows] for side in self._columns)
        if isinstance(network, CrossEncoder):
            return torch.nn.functional.binary_cross_entropy_with_logits(forward(network, [left, right])[:, 0], targets)
        sides = forward(network, [left + right]).chunk(2)
        return ContrastiveLoss(network).compute_loss_from_embeddings(list(sides), targets)


class InBatch:
    """Texts that matches connect are of one entity, and all the others in a batch count as different.

    Each text is embedded once and meets all the rest, so a batch teaches many times what its pairs would.
    """

    def __init__(self, network: Network, examples: Examples) -> None:
        codes, self._texts = pd.factorize(np.array([*examples.left, *examples.right], object))
        self._network, self._pairs = network, Pairs(*np.split(codes, 2))
        self._entity = components(len(self._texts), self._pairs[np.array(examples.match, bool)])

    def epoch(self, size: int, rng: np.random.Generator) -> list[Rows]:
        """An entity's examples stay together."""
        order = np.lexsort((self._pairs.a, rng.random(len(self._texts))[self._entity[self._pairs.a]]))
        return [order[start : start + size] for start in range(0, len(order), size)]

    def loss(self, rows: Rows) -> torch.Tensor:
        texts = np.union1d(self._pairs.a[rows], self._pairs.b[rows])
        vectors = forward(self._network, [self._texts[texts].tolist()])
        return multi_similarity(vectors, torch.tensor(self._entity[texts], device=vectors.device))


def multi_similarity(vectors: torch.Tensor, entity: torch.Tensor) -> torch.Tensor:
    """Wang et al. (2019), without their mining. With s a text's cosine to another, the mean over the texts of

    log(1 + Σ_same exp(α (λ - s))) / α + log(1 + Σ_different exp(β (s - λ))) / β
    """
    with torch.autocast(vectors.device.type, enabled=False):
        above = vectors @ vectors.T - BORDER
    same = entity[:, None] == entity
    others = ~torch.eye(len(entity), dtype=torch.bool, device=entity.device)

    def soft_most(excess: torch.Tensor, among: torch.Tensor, sharpness: float) -> torch.Tensor:
        return torch.log1p(((sharpness * excess).exp() * among).sum(dim=1)) / sharpness

    return (soft_most(-above, same & others, PULL) + soft_most(above, ~same, PUSH)).mean()
