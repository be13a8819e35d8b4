"""What is known of matches before any file is seen: two small networks, trained by `python -m training`."""

from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from erl_core.domain.stages import Floats
from erl_core.linkage.scoring.auto.typed import Typed

Features = dict[str, Floats | float]
"""By name, a value for each pair or one for all. A feature that is left out is 0."""

SHIPPED = Path(__file__).with_name("prior.npz")


class Network(Typed):
    """A multilayer perceptron with rectified units."""

    inputs: list[str]
    weights: list[np.ndarray]
    biases: list[np.ndarray]

    def __call__(self, features: Features, size: int) -> Floats:
        """A row for each output and a column for each pair."""
        given = [(place, features[name]) for place, name in enumerate(self.inputs) if name in features]
        varying = [(place, values) for place, values in given if isinstance(values, np.ndarray)]
        fixed = (self.weights[0][:, place] * value for place, value in given if not isinstance(value, np.ndarray))
        bias = self.biases[0] + sum(fixed)
        layer = np.array([values for _, values in varying], np.float32).reshape(len(varying), size)
        layer = self.weights[0][:, [place for place, _ in varying]] @ layer
        layer += bias.astype(np.float32)[:, None]
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            layer = weights @ np.maximum(layer, 0, out=layer)
            layer += bias[:, None]
        return layer


class Prior(Typed):
    look: Network
    """The log odds of a match from how the pair looks, with no regard to its rivals or to what the files teach."""
    judge: Network
    """How far to trust each kind of evidence, and what to add to it."""

    def save(self, path: Path) -> None:
        arrays = {}
        for name, network in self:
            arrays[f"{name} inputs"] = np.array(network.inputs)
            for layer, (weights, bias) in enumerate(zip(network.weights, network.biases, strict=True)):
                arrays[f"{name} {layer}"] = np.column_stack([weights, bias])
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        def network(name: str) -> Network:
            layers = [arrays[key] for key in sorted(arrays) if key.startswith(name) and key[-1].isdigit()]
            weights, biases = ([layer[:, part].copy() for layer in layers] for part in (slice(-1), -1))
            return Network(inputs=arrays[f"{name} inputs"].tolist(), weights=weights, biases=biases)

        with np.load(path, allow_pickle=False) as arrays:
            return cls(look=network("look"), judge=network("judge"))


@cache
def shipped() -> Prior:
    return Prior.load(SHIPPED)
