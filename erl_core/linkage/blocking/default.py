"""The default blocker, which needs no rules: keys for records of short fields, TF-IDF for text, or both."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Blocker, Floats, Pairs, Progress, silent, within
from erl_core.linkage.blocking.keys import KeyIndex, entropy
from erl_core.linkage.blocking.tfidf import TermIndex
from erl_core.linkage.blocks import interleave
from erl_core.linkage.terms.copies import copies_of
from erl_core.linkage.terms.values import field_values

SMALL = 2_000
"""Up to so many records, a second search costs too little to go without."""


class Index(Protocol):
    """File B, laid out for one kind of search. Its attributes are plain data, so it is saved as a model is."""

    def query(self, inputs: Inputs, k: int, far: bool = False, progress: Progress = silent) -> Pairs:
        """The k nearest indexed records for each A record. No record of the inputs' B is read.

        `far` gives a few of the places to near records of a small sample of B. In a cluster that is larger than k, the
        nearest alone would form cliques that never meet.
        """

    def nearness(self, inputs: Inputs, pairs: Pairs) -> Floats:
        """What `query` ranks by, so that the candidates from the indexes of several parts of B can be merged."""


@dataclass(frozen=True)
class Together:
    """Several blockers that take turns to fill each block."""

    blockers: tuple[Blocker, ...]

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        share = 1 / len(self.blockers)
        steps = [within(progress, n * share, (n + 1) * share) for n in range(len(self.blockers))]
        return interleave([b.block(inputs, k, step) for b, step in zip(self.blockers, steps, strict=True)], k)


@dataclass(frozen=True)
class TermBlocker:
    """Searches among the distinct records."""

    far: bool = False
    """Search as within one file, of which A and B are then two parts."""

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        progress("Counting values", 0)
        copies = copies_of(inputs)
        indexes = index(copies.distinct)
        far = self.far or inputs.one_file
        return copies.of_rows(query(indexes, copies.distinct, k, far, within(progress, 0.4, 1)), k)


def index(inputs: Inputs) -> list[Index]:
    return [search.of(inputs) for search in searches(inputs, len(inputs.b))]


def query(indexes: list[Index], inputs: Inputs, k: int, far: bool = False, progress: Progress = silent) -> Pairs:
    steps = [within(progress, n / len(indexes), (n + 1) / len(indexes)) for n in range(len(indexes))]
    return interleave([one.query(inputs, k, far, step) for one, step in zip(indexes, steps, strict=True)], k)


def searches(inputs: Inputs, size: int) -> tuple[type[KeyIndex] | type[TermIndex], ...]:
    """The searches that suit these fields, in a file B of this size."""
    if not is_structured(inputs, 2 * size):
        return (TermIndex,)
    # Keys need two fields that agree exactly. That is all but certain only when there are fields to spare.
    spare = sum(entropy(f, inputs.census) > 1 for f in field_values(inputs) if not f.kind.is_text) >= 5
    return (KeyIndex,) if spare and size > SMALL else (KeyIndex, TermIndex)


def is_structured(inputs: Inputs, records: int) -> bool:
    """Whether the fields other than free text are enough to single out one of so many records."""
    fields = field_values(inputs)
    short = [f for f in fields if not f.kind.is_text and f.kind not in (Kind.NUMBER, Kind.CATEGORY)]
    enough = 1.5 * np.log(max(records, 1))
    return all(not f.kind.is_text for f in fields) or sum(entropy(f, inputs.census) for f in short) > enough
