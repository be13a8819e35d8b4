"""Spares a CPU the work in a training step that teaches nothing. The recipe stays the same."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from erl_core.neural.networks import Network


@contextmanager
def lean_steps(network: Network, seed: int) -> Iterator[None]:
    """For a loop that zeroes its gradients in place. On a GPU it changes nothing."""
    if network.device.type != "cpu":
        yield
        return
    # With dropout, the fused attention falls back to a slow form in single precision.
    network.transformers_model.set_attn_implementation("eager")
    # A batch meets few words. Its sparse gradient is added to one dense table, where each part would fill its own.
    for table in network.modules():
        if isinstance(table, torch.nn.Embedding) and table.weight.requires_grad:
            table.sparse, table.weight.grad = True, torch.zeros_like(table.weight)
    with QuickDropout(seed):
        yield


class QuickDropout(TorchFunctionMode):
    """Draws 16 random bits for each value from NumPy, which is many times faster than torch's draw on a CPU."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._bits = np.random.SFC64(seed)

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        return (self._drop if func is torch.nn.functional.dropout else func)(*args, **kwargs or {})

    def _drop(self, values: torch.Tensor, p: float, training: bool, inplace: bool) -> torch.Tensor:
        if not training or p == 0:
            return values
        draws = self._bits.random_raw(values.numel() // 4 + 1).view(np.uint16)[: values.numel()]
        kept = torch.from_numpy((draws >= round(p * 2**16)).view(np.uint8)).view(values.shape)
        return values * kept.to(values.dtype).mul_(1 / (1 - p))
