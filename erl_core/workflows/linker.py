"""A method with its transformers, ready to be fitted on any labels."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, get_args

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Encoders, Method, Progress, State, silent, within
from erl_core.domain.training import Transformer
from erl_core.engines.local import link
from erl_core.linkage.tuning.held_out import HELD_OUT, HeldOut, WithHeldOutCosines
from erl_core.linkage.tuning.reading import READING, WithTransformers
from erl_core.model.readers import method_for, reader_for
from erl_core.neural.encoders import load_encoders

KEYS: dict[Transformer, tuple[str, ...]] = {
    "bi-encoder": ("bi-encoder", "bi-encoder-weights", HELD_OUT["bi-encoder"]),
    "cross-encoder": ("cross-encoder", "cross-encoder-weights", HELD_OUT["cross-encoder"], READING),
}
"""What fine-tuning each adds to a state."""


@dataclass(frozen=True, eq=False)
class Linker:
    inputs: Inputs
    settings: Settings
    encoders: Encoders
    tuned: State
    """The fine-tuned transformers, which every model that it fits inherits."""
    compared: Compared | None = None

    @classmethod
    def of(
        cls, inputs: Inputs, settings: Settings, tuned: State, models_dir: Path | None, compared: Compared | None = None
    ) -> Self:
        if settings.sources:
            raise InputError("This needs a project with one or two files, and this one has many sources.")
        return cls(inputs, settings, load_encoders(settings.neural, models_dir).tuned(tuned), tuned, compared)

    @property
    def method(self) -> Method:
        return self._method(None)

    def with_tuned(self, state: State) -> Self:
        return replace(self, encoders=self.encoders.tuned(state), tuned=self.tuned | state)

    def link(
        self, labels: Labels, progress: Progress = silent, *, state: State | None = None, only: pd.Index | None = None
    ) -> Run:
        """Fit and decide, or apply a given `state`. With `only`, the run serves to judge just those cases."""
        share = 0.3 if READING in self.tuned else 1.0
        reached = 0.0

        def rising(stage: str, done: float, **figures: float) -> None:
            nonlocal reached
            reached = max(reached, done)
            progress(stage, reached, **figures)

        about: dict[str, Any] = {
            "settings": self.settings,
            "cross": self.encoders.cross,
            "progress": within(rising, share, 1),
        }
        method, reader = self._method(state), partial(reader_for(state or self.tuned), **about, only=only)
        method, stages = (
            replace(method, scorer=WithTransformers(method.scorer, self.tuned, reader)),
            within(rising, 0, share),
        )
        run = link(self.inputs, self.settings, method, labels, state=state, compared=self.compared, progress=stages)
        run = replace(run, model=replace(run.model, one_file=self.inputs.one_file), inputs=self.inputs)
        roles = [role for role in get_args(Transformer) if role in self.tuned]
        return replace(run, figures=run.figures | {"transformers": roles}) if roles else run

    def _method(self, state: State | None) -> Method:
        method = method_for(self.settings, self.encoders, state)
        if HELD_OUT["bi-encoder"] not in self.tuned:
            return method
        return replace(method, comparer=WithHeldOutCosines(method.comparer, HeldOut.kept_in(self.tuned, "bi-encoder")))


def transformers(model: Model) -> State:
    """The part of a model that fine-tuning made."""
    return {key: model.state[key] for keys in KEYS.values() for key in keys if key in model.state}


def inherited(model: Model, settings: Settings) -> State:
    """The transformers that a model earned at the gate, as far as they still fit these settings."""
    old = model.settings
    if old.method != settings.method or settings.traits.tuning != "gated":
        return {}
    keys: list[str] = []
    if old.neural.bi_encoder == settings.neural.bi_encoder:
        keys += KEYS["bi-encoder"]
    if old.neural.cross_encoder == settings.neural.cross_encoder and _columns(old) == _columns(settings):
        keys += KEYS["cross-encoder"]
    return {key: model.state[key] for key in keys if key in model.state}


def _columns(settings: Settings) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    return [(field.a, field.b) for field in settings.fields]
