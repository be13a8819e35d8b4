"""The method that applies a model, whichever release saved it."""

from dataclasses import replace

from erl_core.domain.settings import Settings
from erl_core.domain.stages import Encoders, Method, State
from erl_core.linkage.methods import named_method
from erl_core.linkage.scoring.auto.method import auto
from erl_core.linkage.tuning.held_out import HELD_OUT
from erl_core.linkage.tuning.reading import Reader
from erl_core.model.readers.v0_1 import method as v0_1
from erl_core.model.readers.v0_1.values import BlockingAsThen, ComparingAsThen
from erl_core.model.readers.v0_2.blend import Blender
from erl_core.model.readers.v0_2.corrections import corrected_as_then
from erl_core.model.readers.v0_2.fit import JudgedFit, has_a_judge
from erl_core.model.saving import comparisons_of


def method_for(settings: Settings, encoders: Encoders, state: State | None = None) -> Method:
    """The settings must list their fields. A `state` is that of the model which is to be applied."""
    if state is not None and has_a_judge(state):
        return auto(settings, encoders, JudgedFit, corrected_as_then)
    if state is None or comparisons_of(state) > 1:
        return named_method(settings, encoders)
    method = (v0_1.auto if "mixture" in state or "text" in state else named_method)(settings, encoders)
    return replace(method, blocker=BlockingAsThen(method.blocker), comparer=ComparingAsThen(method.comparer))


def reader_for(state: State) -> type[Reader]:
    """That of the state's cross-encoder."""
    return Reader if HELD_OUT["cross-encoder"] in state else Blender
