"""Fine-tunes a network, and carries the result as the change in its weights."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from sentence_transformers import CrossEncoder
from sentence_transformers.sentence_transformer.losses import ContrastiveLoss
from transformers import get_linear_schedule_with_warmup

from erl_core.domain.stages import Floats, Progress, Rows
from erl_core.domain.training import Examples, Recipe
from erl_core.neural.cpu_training import lean_steps
from erl_core.neural.networks import Network, forward, gpu_memory, token_counts


@gpu_memory()
def train(network: Network, examples: Examples, recipe: Recipe, seed: int, stage: str, progress: Progress) -> Floats:
    """The change in each trainable weight, as one array. Changes are small, so half precision holds them well."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    weights = _trainable(network, recipe.frozen_layers)
    before = torch.nn.utils.parameters_to_vector(weights).detach()
    columns = (examples.left, examples.right)
    lengths = token_counts(network, columns) if recipe.group_by_length else np.zeros(len(examples), dtype=int)
    batches = [rows for _ in range(recipe.epochs) for rows in _epoch(lengths, recipe.batch_size, rng)]
    optimiser = torch.optim.AdamW(weights, lr=recipe.learning_rate, fused=True)
    # Rounded down, because the first step of a warm-up has a rate of zero and a very short run would learn nothing.
    schedule = get_linear_schedule_with_warmup(optimiser, math.floor(recipe.warm_up * len(batches)), len(batches))
    targets = torch.tensor(np.asarray(examples.match, dtype=np.float32), device=network.device)
    network.train()
    with lean_steps(network, seed):
        for step, rows in enumerate(batches, start=1):
            left, right = ([side[row] for row in rows] for side in columns)
            with torch.autocast(network.device.type, torch.bfloat16, enabled=_has_bfloat16(network.device)):
                loss = _loss(network, left, right, targets[rows])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad(set_to_none=False)
            progress(stage, step / len(batches), step=step, loss=loss.item())
    return (torch.nn.utils.parameters_to_vector(weights).detach() - before).half().cpu().numpy()


@gpu_memory()
@torch.no_grad()
def apply(network: Network, change: Floats, frozen_layers: int | None) -> None:
    weights = _trainable(network, frozen_layers)
    parts = torch.tensor(change, device=network.device).split([weight.numel() for weight in weights])
    for weight, part in zip(weights, parts, strict=True):
        weight += part.view_as(weight)


def _loss(network: Network, left: list[str], right: list[str], targets: torch.Tensor) -> torch.Tensor:
    if isinstance(network, CrossEncoder):
        return torch.nn.functional.binary_cross_entropy_with_logits(forward(network, [left, right])[:, 0], targets)
    sides = forward(network, [left + right]).chunk(2)
    return ContrastiveLoss(network).compute_loss_from_embeddings(list(sides), targets)


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in it. That trains about three times as fast, but emulating it is slow."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities: dict = getattr(torch.cpu, "get_capabilities", dict)()  # Older versions of torch cannot say.
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16"))


def _trainable(network: Network, frozen_layers: int | None) -> list[torch.nn.Parameter]:
    if frozen_layers is not None:
        model = network.transformers_model
        getattr(model.base_model, "embeddings", model.get_input_embeddings()).requires_grad_(False)
        layers: Sequence = next((module for module in model.modules() if isinstance(module, torch.nn.ModuleList)), [])
        for layer in layers[: min(frozen_layers, len(layers) - 1)]:
            layer.requires_grad_(False)
    # Sorted by name, so that a saved change still fits when a library lists the weights in another order.
    return [weight for _, weight in sorted(network.named_parameters()) if weight.requires_grad]


def _epoch(lengths: Rows, size: int, rng: np.random.Generator) -> list[Rows]:
    """Shuffled batches. The noise keeps examples of one length from meeting in every epoch."""
    order = np.argsort(lengths + rng.uniform(0, 6, len(lengths)))
    return [order[start : start + size] for start in rng.permutation(np.arange(0, len(order), size))]
