"""The bi-encoder and the cross-encoder. Neither imports torch until it meets a text that is not in its cache."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from erl_core.domain.errors import InputError, ModelUnavailable
from erl_core.domain.settings.neural import Neural
from erl_core.domain.stages import Encoders, Floats, Progress, Rows, State, silent, within
from erl_core.domain.training import Examples, Recipe
from erl_core.neural import model_files
from erl_core.neural.cache import Cache

LONGEST_TEXT = 4_000
"""Characters. No model here reads further, and tokenising the rest would only cost time."""


def load_encoders(settings: Neural, cache_dir: Path | None = None) -> Encoders:
    """Results are kept on disk only in `cache_dir`, or else in the folder that ERLINK_CACHE names."""
    if cache_dir is None and os.environ.get("ERLINK_CACHE"):
        cache_dir = Path(os.environ["ERLINK_CACHE"])
    return Encoders(BiEncoder(settings.bi_encoder, cache_dir), CrossEncoder(settings.cross_encoder, cache_dir))


def on_cpu() -> bool:
    from erl_core.neural import networks

    return networks.on_cpu()


@dataclass(frozen=True, eq=False)
class _Encoder:
    name: str
    cache_dir: Path | None = None
    tuning: dict[str, Any] = field(default_factory=dict)
    change: Floats | None = None

    role: ClassVar[str]
    max_tokens: ClassVar[int | None]

    def fine_tune(self, examples: Examples, recipe: Recipe, seed: int, progress: Progress = silent) -> State:
        if not len(examples):
            raise InputError(f"There are no labelled pairs to fine-tune the {self.role} on. Review or import some.")
        progress(f"Loading the {self.role}", 0)
        max_tokens = recipe.max_tokens or self.max_tokens
        network = self._pretrained(max_tokens)
        from erl_core.neural.training import train

        change = train(network, examples, recipe, seed, f"Training the {self.role}", progress)
        tuning = {
            "base": self._base_version,
            "version": hashlib.sha256(self._base_version.encode() + change.tobytes()).hexdigest()[:16],
            "max_tokens": max_tokens,
            "frozen_layers": recipe.frozen_layers,
        }
        return {self.role: tuning, f"{self.role}-weights": change}

    def tuned(self, state: State) -> Self:
        if state.get(self.role, self.tuning) == self.tuning:
            return self
        return replace(self, tuning=state[self.role], change=state[f"{self.role}-weights"])

    def _outputs(self, columns: Sequence[Sequence[str]], stage: str, progress: Progress) -> Floats:
        columns = [[text[:LONGEST_TEXT] for text in column] for column in columns]

        def compute(rows: Rows, start: float, end: float) -> Floats:
            network = self._network
            from erl_core.neural.networks import infer

            texts = [[column[row] for row in rows] for column in columns]
            return infer(network, texts, stage, within(progress, start, end))

        progress(stage, 0)
        return self._cache.vectors(["\0".join(texts) for texts in zip(*columns, strict=True)], compute)

    @cached_property
    def _folder(self) -> Path:
        return model_files.locate(self.name)

    @cached_property
    def _base_version(self) -> str:
        return model_files.version(self._folder)

    @cached_property
    def _cache(self) -> Cache:
        if self.cache_dir is None:
            return Cache(None)
        version = self.tuning.get("version") or self._base_version
        return Cache(self.cache_dir / f"{self.role}-{version}-{model_files.settings_version(self._folder)}")

    @cached_property
    def _network(self) -> Any:
        if self.change is not None and self.tuning["base"] != self._base_version:
            raise ModelUnavailable(
                f"The {self.role} was fine-tuned from another version of {self.name}. Give the folder of that version, "
                "or fine-tune again."
            )
        network = self._pretrained(self.tuning.get("max_tokens", self.max_tokens))
        from erl_core.neural import networks, training

        if self.change is not None:
            training.apply(network, self.change, self.tuning["frozen_layers"])
        return networks.for_inference(network)

    def _pretrained(self, max_tokens: int | None) -> Any:
        folder = self._folder  # A missing model is reported before the seconds that importing torch takes.
        from erl_core.neural.networks import load

        return load(self.name, folder, cross=isinstance(self, CrossEncoder), max_tokens=max_tokens)


class BiEncoder(_Encoder):
    role = "bi-encoder"
    max_tokens = None

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Floats:
        return self._outputs([texts], "Embedding values", progress)


class CrossEncoder(_Encoder):
    role = "cross-encoder"
    max_tokens = 128

    def predict(self, left: Sequence[str], right: Sequence[str], progress: Progress = silent) -> Floats:
        return self._outputs([left, right], "Reading pairs with the cross-encoder", progress)[:, 0]
