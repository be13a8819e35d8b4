"""What is known of matches before any file is seen: a small network, trained by `python -m training`.

All fields share it. A field's facts set its coefficients, and those turn its measures into its weight, as in Fellegi
and Sunter. A head then weighs the sum of the weights against the other kinds of evidence.

Arrays are by member of a committee, then by unit, then by pair. The functions below take tensors too, for training.
"""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from erl_core.domain.stages import Floats
from erl_core.linkage.scoring.auto.measures import Features, Measures
from erl_core.linkage.scoring.auto.typed import Typed

Layers = Mapping[str, Any]
"""Each matrix has its bias as a last column."""

SHIPPED = Path(__file__).with_name("prior.npz")
BOUND = 12.0
"""No kind of evidence counts for more log odds than this, either way."""
OWN_WORD = 4.0
"""The most that the head adds to the evidence, or takes from it."""


def linear(matrix: Any, inputs: Any) -> Any:
    result = matrix[..., :-1] @ inputs
    result += matrix[..., -1:]
    return result


def coefficients(layers: Layers, facts: Any) -> tuple[Any, Any, Any]:
    """For each field: a bias for the first layer, a gain for the second, and a part of the starting log odds."""
    described = linear(layers["describe"], facts).clip(min=0)
    return linear(layers["bias"], described), 1 + linear(layers["gain"], described), linear(layers["start"], described)


def field_outputs(layers: Layers, read: Any, gain: Any) -> Any:
    """From the first layer's sums: the field's weight, and then a few numbers for the head."""
    return linear(layers["weigh"], linear(layers["refine"], read.clip(min=0)).clip(min=0) * gain)


def head(xp: Any, layers: Layers, start: Any, total: Any, most: Any, standing: Any, beliefs: Any, known: Any) -> Any:
    """The log odds. `total` and `most` pool the fields' outputs, and `beliefs` are by the evidence that is `known`."""
    summed = BOUND * xp.tanh((start + total[:, :1]) / BOUND)
    pooled = xp.concatenate([summed / 4, xp.tanh(total[:, 1:] / 3), xp.tanh(most[:, 1:] / 2)], axis=1)
    hidden = (linear(layers["pool"], pooled) + standing).clip(min=0)
    said = linear(layers["say"], linear(layers["think"], hidden).clip(min=0))
    trust = xp.exp(said[:, 1:].clip(-15, 15)) * known
    mean = (summed[:, 0] + (trust * beliefs).sum(axis=1)) / (1 + trust.sum(axis=1))
    return mean + OWN_WORD * xp.tanh(said[:, 0] / OWN_WORD)


class Network(Typed):
    inputs: dict[str, list[str]]
    """What the layers "read", "describe" and "stand" take: measures, facts, and the pair's standing."""
    layers: dict[str, np.ndarray]
    seen: np.ndarray
    """The least and the greatest of each fact in training. A file beyond them counts as one at them."""

    def for_fields(self, facts: Sequence[dict[str, float]]) -> "FittedNetwork":
        table = np.array([[own.get(name, 0) for own in facts] for name in self.inputs["describe"]], np.float32)
        return FittedNetwork(self, *coefficients(self.layers, table.clip(*self.seen[..., None])))

    def first_layer(self, layer: str, features: Features) -> Floats:
        """Only the features that are given cost any work."""
        if (key := (layer, *features)) not in self._narrowed:
            names = [name for name in features if name in self.inputs[layer]]
            self._narrowed[key] = names, self.layers[layer][..., [*map(self.inputs[layer].index, names), -1]]
        names, matrix = self._narrowed[key]
        return linear(matrix, np.array([features[name] for name in names], np.float32)) if names else matrix.copy()

    @cached_property
    def _narrowed(self) -> dict[tuple[str, ...], tuple[list[str], Floats]]:
        """By layer and features, those that it takes and their columns of its matrix."""
        return {}


class FittedNetwork:
    """The network with the coefficients of some fields."""

    def __init__(self, network: Network, bias: Floats, gain: Floats, start: Floats) -> None:
        self.network, self.bias, self.gain, self.start = network, bias, gain, start

    def weights(self, measures: Measures) -> Floats:
        """By pair and field, with the starting log odds in a last column."""
        weights = [outputs[:, 0].mean(axis=0) for outputs in self._outputs(measures)]
        return np.column_stack([*weights, self._start(measures)[:, 0].mean(axis=0)])

    def log_odds(self, measures: Measures, standing: Features, beliefs: Floats) -> Floats:
        """`beliefs` has a row for each kind of evidence that the network knows, with NaN where the files have none."""
        outputs = self._outputs(measures)
        total = next(outputs)
        most = total.clip(min=0)
        for own in outputs:
            total += own
            np.maximum(most, own, out=most)
        stands, known = self.network.first_layer("stand", standing), ~np.isnan(beliefs)
        said = head(np, self.network.layers, self._start(measures), total, most, stands, np.nan_to_num(beliefs), known)
        return said.mean(axis=0)

    def _start(self, measures: Measures) -> Floats:
        filled = np.array(measures.filled, np.float32)
        return self.start @ filled / np.maximum(filled.sum(axis=0), 1)

    def _outputs(self, measures: Measures) -> Any:
        for place, (values, filled) in enumerate(zip(measures.values, measures.filled, strict=True)):
            read = self.network.first_layer("read", values)
            read += self.bias[..., place, None]
            yield field_outputs(self.network.layers, read, self.gain[..., place, None]) * filled


class Prior(Typed):
    first: Network
    """For the first round, in which nothing has been fitted to the files."""
    second: Network

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {}
        for name, network in self:
            arrays |= {f"{name} inputs {layer}": np.array(names) for layer, names in network.inputs.items()}
            arrays |= {f"{name} layers {layer}": matrix for layer, matrix in network.layers.items()}
            arrays[f"{name} seen"] = network.seen
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        def part(start: str) -> dict[str, Any]:
            return {key.removeprefix(start): arrays[key] for key in arrays if key.startswith(start)}

        def network(name: str) -> Network:
            inputs = {layer: names.tolist() for layer, names in part(f"{name} inputs ").items()}
            return Network(inputs=inputs, layers=part(f"{name} layers "), seen=arrays[f"{name} seen"])

        with np.load(path, allow_pickle=False) as arrays:
            return cls(first=network("first"), second=network("second"))


@cache
def shipped() -> Prior:
    return Prior.load(SHIPPED)
