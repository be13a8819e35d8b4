"""Training the prior's two networks. Every task counts for about as much, whatever its size."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import nn

from erl_core.domain.stages import Floats
from erl_core.linkage.scoring.auto.model import OWN_WORD
from erl_core.linkage.scoring.auto.prior import Features, Network

BATCH = 512
DECAY, NOISE = 0.2, 0.15
TASK_NOISE = 0.6
"""A feature that is the same for a whole task has only as many examples as there are tasks."""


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
    varying: set[str]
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
        varying = {name for part in parts for name, values in part.features.items() if np.ndim(values)}
        return cls(
            names, varying, torch.from_numpy(features), *(torch.tensor(np.concatenate(c)).float() for c in columns)
        )


class Committee(nn.Module):
    """Several perceptrons, trained side by side on batches of their own. Their mean is steadier than any of them."""

    def __init__(self, table: Table, widths: Sequence[int], members: int) -> None:
        super().__init__()
        torch.manual_seed(0)
        sizes = list(pairwise([len(table.names), *widths, 1 + table.beliefs.shape[1]]))
        self.weights = nn.ParameterList((torch.rand(members, n, m) * 2 - 1) / n**0.5 for n, m in sizes)
        self.biases = nn.ParameterList(torch.zeros(members, 1, m) for _, m in sizes)
        self.names, self.members = table.names, members
        self.mean, self.spread = table.features[::20].mean(0), table.features[::20].std(0).clamp(min=0.25)

    def trained(self, table: Table, weight: torch.Tensor, steps: int, rate: float = 5e-3) -> Self:
        """Rows are drawn by their weight. Noise in the features keeps a network from leaning on any one of them."""
        new, size = deepcopy(self), self.members * BATCH
        optimiser = torch.optim.AdamW(new.parameters(), rate, weight_decay=DECAY)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
        torch.manual_seed(0)
        noise = torch.tensor([NOISE if name in table.varying else TASK_NOISE for name in self.names])
        noise, scale = torch.randn(4 * size, len(noise)) * noise - self.mean / self.spread, 1 / self.spread
        for rows in torch.multinomial(weight, steps * size, True).split(size):
            at = int(torch.randint(3 * size, ()))
            layer = torch.addcmul(noise[at : at + size], table.features[rows], scale).view(self.members, BATCH, -1)
            for depth, (weights, bias) in enumerate(zip(new.weights, new.biases, strict=True)):
                layer = torch.baddbmm(bias, layer.relu() if depth else layer, weights)
            loss = nn.functional.binary_cross_entropy_with_logits(
                _log_odds(layer.flatten(0, 1), table.beliefs[rows]), table.match[rows]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        return new

    def network(self) -> Network:
        """The members as one perceptron, which takes features as they come and gives the mean of their outputs."""
        first, *middle, last = (weights.detach() for weights in self.weights)
        first = torch.cat(list(first), 1) / self.spread[:, None]
        weights = [first, *(torch.block_diag(*layer) for layer in middle), torch.cat(list(last)) / self.members]
        biases = [bias.detach().flatten() for bias in self.biases]
        biases[0], biases[-1] = biases[0] - self.mean @ first, biases[-1].view(self.members, -1).mean(0)
        return Network(inputs=self.names, weights=[w.T.numpy() for w in weights], biases=[b.numpy() for b in biases])


def _log_odds(said: torch.Tensor, beliefs: torch.Tensor) -> torch.Tensor:
    """As `Fit.log_odds` has it."""
    if not beliefs.shape[1]:
        return said[:, 0]
    trust = said[:, 1:].masked_fill(beliefs.isnan(), -1e4).softmax(1)
    return OWN_WORD * (said[:, 0] / OWN_WORD).tanh() + (trust * beliefs.nan_to_num()).sum(1)
