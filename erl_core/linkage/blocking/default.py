"""The default blocker, which needs no rules: keys for records of short fields, TF-IDF for text, or both."""

from dataclasses import dataclass

import numpy as np

from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Blocker, Pairs, Progress, silent, within
from erl_core.linkage.blocking.keys import KeyBlocker, entropy
from erl_core.linkage.blocking.tfidf import TfIdfBlocker
from erl_core.linkage.blocks import interleave
from erl_core.linkage.terms.values import field_values

SMALL = 2_000
"""Up to so many records, a second search costs too little to go without."""


@dataclass(frozen=True)
class Together:
    """Several blockers that take turns to fill each block."""

    blockers: tuple[Blocker, ...]

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        share = 1 / len(self.blockers)
        steps = [within(progress, n * share, (n + 1) * share) for n in range(len(self.blockers))]
        return interleave([b.block(inputs, k, step) for b, step in zip(self.blockers, steps, strict=True)], k)


class TermBlocker:
    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        return Together(searches(inputs, len(inputs.b))).block(inputs, k, progress)


def searches(inputs: Inputs, size: int) -> tuple[KeyBlocker | TfIdfBlocker, ...]:
    """The searches that suit these fields, in a file B of this size."""
    if not is_structured(inputs):
        return (TfIdfBlocker(),)
    # Keys need two fields that agree exactly. That is all but certain only when there are fields to spare.
    spare = sum(entropy(f) > 1 for f in field_values(inputs) if not f.kind.is_text) >= 5
    return (KeyBlocker(),) if spare and size > SMALL else (KeyBlocker(), TfIdfBlocker())


def is_structured(inputs: Inputs) -> bool:
    """Whether the fields other than free text are enough to single out a record."""
    fields = field_values(inputs)
    short = [entropy(f) for f in fields if f.kind not in (Kind.TEXT, Kind.ORGANISATION, Kind.NUMBER, Kind.CATEGORY)]
    return all(not f.kind.is_text for f in fields) or sum(short) > 1.5 * np.log(len(inputs.a) + len(inputs.b))
