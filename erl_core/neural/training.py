"""Fine-tunes a network, and carries the result as the change in its weights."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from transformers import get_linear_schedule_with_warmup

from erl_core.domain.stages import Floats, Progress
from erl_core.domain.training import Examples, Recipe
from erl_core.neural.cpu_training import lean_steps
from erl_core.neural.losses import InBatch, Pairwise
from erl_core.neural.networks import Network, gpu_memory


@gpu_memory()
def train(network: Network, examples: Examples, recipe: Recipe, seed: int, stage: str, progress: Progress) -> Floats:
    """The change in each trainable weight, as one array. Changes are small, so half precision holds them well."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    weights = _trainable(network, recipe.frozen_layers)
    before = torch.nn.utils.parameters_to_vector(weights).detach()
    objective: InBatch | Pairwise
    objective = InBatch(network, examples) if recipe.in_batch else Pairwise(network, examples, recipe.group_by_length)
    batches = [rows for _ in range(recipe.epochs) for rows in objective.epoch(recipe.batch_size, rng)]
    optimiser = torch.optim.AdamW(weights, lr=recipe.learning_rate, fused=True)
    # Rounded down, because the first step of a warm-up has a rate of zero and a very short run would learn nothing.
    schedule = get_linear_schedule_with_warmup(optimiser, math.floor(recipe.warm_up * len(batches)), len(batches))
    network.train()
    with lean_steps(network, seed):
        for step, rows in enumerate(batches, start=1):
            with torch.autocast(network.device.type, torch.bfloat16, enabled=_has_bfloat16(network.device)):
                loss = objective.loss(rows)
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
