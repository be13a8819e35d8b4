"""Training the prior's two networks. Every task counts for about as much, whatever its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import nn

from erl_core.domain.stages import Floats
from erl_core.linkage.scoring.auto.prior import Features, Network

BATCH = 1024
DECAY, NOISE = 0.2, 0.15
OWN_WORD = 3e-4
"""The penalty on the square of what the judge adds to the evidence."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Pairs of one task."""

    features: Features
    match: Floats
    weight: Floats
    beliefs: Floats | None = None
    """A column for each kind of evidence, NaN where the task has none of it."""


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]
    features: torch.Tensor
    match: torch.Tensor
    weight: torch.Tensor
    beliefs: torch.Tensor

    @classmethod
    def of(cls, parts: Sequence[Rows]) -> Self:
        names = sorted({name for part in parts for name in part.features})
        features = np.zeros((sum(len(part.match) for part in parts), len(names)), np.float32)
        start = 0
        for part in parts:
            block = np.zeros((len(names), len(part.match)), np.float32)
            for place, name in enumerate(names):
                block[place] = part.features.get(name, 0)
            features[start : (start := start + len(part.match))] = block.T
        beliefs = [np.empty((len(part.match), 0)) if part.beliefs is None else part.beliefs for part in parts]
        columns = [part.match for part in parts], [part.weight for part in parts], beliefs
        return cls(names, torch.from_numpy(features), *(torch.tensor(np.concatenate(c)).float() for c in columns))


def train(
    table: Table, weight: torch.Tensor, widths: Sequence[int], steps: int, start: Network | None = None
) -> Network:
    """Rows are drawn by their weight. Noise in the features keeps the network from leaning on any one of them."""
    torch.manual_seed(0)
    sizes = [len(table.names), *widths, 1 + table.beliefs.shape[1]]
    layers = [nn.Linear(*pair) for pair in pairwise(sizes)]
    mean, spread = table.features[::20].mean(0), table.features[::20].std(0).clamp(min=0.25)
    with torch.no_grad():
        for layer, weights, bias in zip(layers, start.weights, start.biases, strict=True) if start else ():
            layer.weight[:], layer.bias[:] = torch.tensor(weights), torch.tensor(bias)
        if start:
            layers[0].bias += layers[0].weight @ mean
            layers[0].weight *= spread
    network = nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU())))[:-1]
    rate = 2e-3 if start else 5e-3
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    drawn, noise = torch.multinomial(weight, steps * BATCH, True), torch.randn(4 * BATCH, sizes[0]) * NOISE
    for rows in drawn.split(BATCH):
        at = int(torch.randint(3 * BATCH, ()))
        said = network((table.features[rows] - mean) / spread + noise[at : at + BATCH])
        log_odds, loss = said[:, 0], 0.0
        if table.beliefs.shape[1]:
            beliefs = table.beliefs[rows]
            trust = said[:, 1:].masked_fill(beliefs.isnan(), -1e4).softmax(1)
            log_odds, loss = log_odds + (trust * beliefs.nan_to_num()).sum(1), OWN_WORD * log_odds.square().mean()
        loss += nn.functional.binary_cross_entropy_with_logits(log_odds, table.match[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        layers[0].weight /= spread
        layers[0].bias -= layers[0].weight @ mean
    matrices, biases = ([getattr(layer, part).detach().numpy() for layer in layers] for part in ("weight", "bias"))
    return Network(inputs=table.names, weights=matrices, biases=biases)
