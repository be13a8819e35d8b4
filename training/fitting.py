"""Training a network by stochastic gradient descent, on pairs drawn from many tasks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from erl_core.domain.stages import Floats, Rows
from erl_core.linkage.scoring.auto.measures import Features, Measures
from erl_core.linkage.scoring.auto.network import Network, coefficients, field_outputs, head, linear


@dataclass(frozen=True)
class Recipe:
    steps: int
    members: int = 1
    widths: tuple[int, int, int] = (48, 24, 12)
    """Of a field's two layers, and of what it hands to the head."""
    batch: int = 512
    rate: float = 6e-3
    decay: float = 0.1
    noise: float = 0.05
    """In standard deviations. It keeps a network from leaning on any one measure."""
    task_noise: float = 0.15
    """What is the same for a whole task has only as many examples as there are tasks."""
    forgetting: float = 0.15
    """The chance that a pair is shown without its fields, and likewise without each kind of evidence."""
    alone: float = 0.3
    """The part that the sum of the weights plays in the loss. Without it they would be no explanation."""


@dataclass(frozen=True, eq=False)
class Drawn:
    """Some pairs of one task."""

    measures: Measures
    facts: list[dict[str, float]]
    standing: Features
    beliefs: Floats
    match: Floats
    weight: Floats
    """For so many of the task's pairs each stands, over the number of its matches."""


@dataclass(frozen=True, eq=False)
class Block:
    """Named columns, with the mean and spread that the layer which takes them is trained on."""

    names: list[str]
    values: Tensor
    mean: Tensor
    spread: Tensor

    @classmethod
    def of(cls, parts: Sequence[tuple[int, Any]]) -> Self:
        """Each part is a number of rows, and their values by name."""
        places = {name: n for n, name in enumerate(sorted({name for _, part in parts for name in part}))}
        values, start = np.zeros((sum(size for size, _ in parts), len(places)), np.float16), 0
        for size, part in parts:
            if size:
                given = np.array(list(part.values())).reshape(len(part), size).T
                values[start : (start := start + size), [places[name] for name in part]] = given
        some = torch.from_numpy(values[:: 1 + len(values) // 200_000]).float()
        return cls(list(places), torch.from_numpy(values), some.mean(0), some.std(0).clamp(min=0.2))

    def standard(self, rows: Tensor) -> Tensor:
        return self.values.index_select(0, rows).float().sub_(self.mean).div_(self.spread)


@dataclass(frozen=True, eq=False)
class Table:
    blocks: dict[str, Block]
    """Measures have a row for each filled field of each pair, facts one for each field, and the standing one a pair."""
    cells: Tensor
    """The rows of measures, pair by pair."""
    field: Tensor
    """For each row of measures, its row of facts."""
    starts: Tensor
    task: Tensor
    beliefs: Tensor
    match: Tensor
    weight: Tensor
    constant: Tensor
    """The columns of the standing that are the same for a whole task."""

    @classmethod
    def of(cls, tasks: Sequence[Drawn]) -> Self:
        measures: list[tuple[int, Features]] = []
        pair: list[Rows] = []
        start = 0
        for task in tasks:
            for values, filled in zip(task.measures.values, task.measures.filled, strict=True):
                measures.append((int(filled.sum()), {name: v[filled] for name, v in values.items()}))
                pair.append(start + np.flatnonzero(filled))
            start += len(task.match)
        blocks = {
            "read": Block.of(measures),
            "describe": Block.of([(1, facts) for task in tasks for facts in task.facts]),
            "stand": Block.of([(len(task.match), task.standing) for task in tasks]),
        }
        varying = {name for task in tasks for name, values in task.standing.items() if np.ptp(values)}
        pairs = np.concatenate(pair)
        return cls(
            blocks,
            torch.from_numpy(np.argsort(pairs, kind="stable")),
            torch.from_numpy(np.repeat(np.arange(len(pair)), [len(rows) for rows in pair])),
            torch.from_numpy(np.append(0, np.cumsum(np.bincount(pairs, minlength=start)))),
            torch.from_numpy(np.repeat(np.arange(len(tasks)), [len(task.match) for task in tasks])),
            _joined(task.beliefs.T for task in tasks),
            _joined(task.match for task in tasks),
            _joined(task.weight for task in tasks),
            torch.tensor([name not in varying for name in blocks["stand"].names]),
        )


def trained(table: Table, shares: Floats, recipe: Recipe, seed: int) -> Network:
    """A committee, whose mean is steadier than any of its members. Each task counts for its share."""
    members = [_member(table, shares, recipe, 100 * seed + number) for number in range(recipe.members)]
    layers = {name: torch.cat([member[name] for member in members]) for name in members[0]}
    for name, block in table.blocks.items():  # So that the network takes its inputs as they come.
        layers[name][..., :-1] /= block.spread
        layers[name][..., -1] -= layers[name][..., :-1] @ block.mean
    facts = table.blocks["describe"].values.float()
    return Network(
        inputs={name: block.names for name, block in table.blocks.items()},
        layers={name: matrix.numpy() for name, matrix in layers.items()},
        seen=torch.stack([facts.amin(0), facts.amax(0)]).numpy(),
    )


def _member(table: Table, shares: Floats, recipe: Recipe, seed: int) -> dict[str, Tensor]:
    torch.manual_seed(seed)
    layers = _fresh(table, recipe)
    optimiser = torch.optim.AdamW(layers.values(), recipe.rate, weight_decay=recipe.decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, recipe.rate, total_steps=recipe.steps, pct_start=0.1)
    # Plain non-matches stand for many pairs each. They are drawn somewhat more often, and weigh the rest in the loss.
    weight = table.weight * torch.tensor(shares).float()[table.task]
    chance = table.weight.sqrt() * torch.tensor(shares).float()[table.task]
    rest = weight / chance.clamp(min=1e-30) * (chance.sum() / weight.sum())
    noise = torch.randn(1 << 22)
    for pairs in torch.multinomial(chance, recipe.steps * recipe.batch, True).split(recipe.batch):
        log_odds, summed = _forward(layers, table, pairs, recipe, noise)
        losses = [
            torch.nn.functional.binary_cross_entropy_with_logits(odds, table.match[pairs], rest[pairs])
            for odds in (log_odds, summed)
        ]
        optimiser.zero_grad()
        (losses[0] + recipe.alone * losses[1]).backward()
        torch.nn.utils.clip_grad_norm_(layers.values(), 0.5, foreach=True)
        optimiser.step()
        schedule.step()
    return {name: matrix.detach() for name, matrix in layers.items()}


def _fresh(table: Table, recipe: Recipe) -> dict[str, Tensor]:
    first, second, handed = recipe.widths
    given = {name: len(block.names) for name, block in table.blocks.items()}
    shapes = {"read": (first, given["read"]), "refine": (second, first), "weigh": (1 + handed, second)}
    shapes |= {"describe": (first, given["describe"]), "bias": (first, first), "gain": (second, first)}
    shapes |= {"start": (1, first), "stand": (first, given["stand"]), "pool": (first, 1 + 2 * handed)}
    shapes |= {"think": (second, first), "say": (1 + table.beliefs.shape[1], second)}
    return {name: ((torch.rand(1, m, n + 1) * 2 - 1) / n**0.5).requires_grad_() for name, (m, n) in shapes.items()}


def _forward(layers: dict[str, Tensor], table: Table, pairs: Tensor, recipe: Recipe, noise: Tensor) -> list[Tensor]:
    """As `FittedNetwork.log_odds`, for pairs with any fields. Also gives the sums of the weights."""

    def noisy(name: str, rows: Tensor, spread: Tensor | float) -> Tensor:
        values = table.blocks[name].standard(rows)
        at = int(torch.randint(len(noise) - values.numel(), ()))
        return values.addcmul_(noise[at : at + values.numel()].view_as(values), torch.as_tensor(spread)).T

    counts = table.starts[pairs + 1] - table.starts[pairs]
    pair = torch.repeat_interleave(counts)
    cells = table.cells[(table.starts[pairs] - counts.cumsum(0) + counts)[pair] + torch.arange(len(pair))]
    bias, gain, start = coefficients(layers, noisy("describe", table.field[cells], recipe.task_noise))
    outputs = field_outputs(layers, linear(layers["read"], noisy("read", cells, recipe.noise)) + bias, gain)
    nothing = torch.zeros(*outputs.shape[:2], len(pairs))
    total = nothing.index_add(2, pair, outputs)
    most = nothing.scatter_reduce(2, pair.expand_as(outputs), outputs, "amax")
    start = nothing[:, :1].index_add(2, pair, start) / counts.clamp(min=1)
    standing = linear(
        layers["stand"], noisy("stand", pairs, torch.where(table.constant, recipe.task_noise, recipe.noise))
    )
    beliefs = table.beliefs[pairs].T
    known = ~beliefs.isnan() & (torch.rand(beliefs.shape) > recipe.forgetting)
    sees = torch.rand(len(pairs)) > recipe.forgetting
    log_odds = head(torch, layers, start * sees, total * sees, most * sees, standing, beliefs.nan_to_num(), known)
    return [log_odds[0], (start + total[:, :1])[0, 0]]


def _joined(parts: Iterable[Floats]) -> Tensor:
    return torch.from_numpy(np.concatenate(list(parts))).float()
