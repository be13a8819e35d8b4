"""The protocols of the stages, and the tables that pass between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.training import Examples, Recipe

Rows = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Arrays = dict[str, np.ndarray]
"""A table by column. For a few pairs, a data frame takes longer to make than its numbers do."""

State = dict[str, Any]
"""What a scorer learned. Each value is JSON or a numeric array, so that nothing is ever pickled."""
UNSAMPLED = "unsampled"
"""A key in the state of a model of 0.2.0 or before. Its clusters are formed from the candidates alone, as they were."""


class Progress(Protocol):
    def __call__(self, stage: str, done: float, **figures: float) -> None:
        """Report the stage in plain words, the share of the whole task done, and any live figure such as a loss."""


def silent(stage: str, done: float, **figures: float) -> None:
    """Progress that nobody watches."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """Progress for a part of a task that runs from one share of the whole to another."""
    return lambda stage, done, **figures: progress(stage, start + (end - start) * done, **figures)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows of A beside rows of B. Blockers return them sorted by A row, each block's nearest candidate first."""

    a: Rows
    b: Rows

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, which: Rows | Mask | slice) -> Self:
        return type(self)(self.a[which], self.b[which])

    @property
    def keys(self) -> NDArray[np.int64]:
        """One integer for each pair, for joins."""
        return self.a.astype(np.int64) << 32 | self.b

    @classmethod
    def of(cls, table: pd.DataFrame, a_ids: pd.Index, b_ids: pd.Index) -> Self:
        """The rows of a table's `a_id` and `b_id`. An unknown id has -1."""
        return cls(a_ids.get_indexer(table["a_id"]), b_ids.get_indexer(table["b_id"]))

    @classmethod
    def from_keys(cls, keys: NDArray[np.int64]) -> Self:
        return cls((keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32))


@dataclass(frozen=True, eq=False)
class Compared:
    """Candidate pairs with their comparison outcomes: all the work that new labels leave unchanged."""

    pairs: Pairs
    outcomes: pd.DataFrame
    """Numeric columns, one row for each pair."""
    memo: State = field(default_factory=dict)
    """Where a scorer may keep what it has worked out from the pairs without labels, to spare a refit that work."""


@dataclass(frozen=True, eq=False)
class Scores:
    """A scorer's view of the candidate pairs. The arrays run beside the pairs, except where noted."""

    probability: Floats
    threshold: float = 0.5
    """The best candidate is linked when its probability is at least this."""
    order: Floats | None = None
    """Ranks the candidates of a case where probabilities tie, as at 0 or 1."""
    any_partner: Floats | None = None
    """For each A row, the probability that it has a partner at all."""
    review: Mask | None = None
    """Pairs that the scorer itself wants a clerk to see."""
    cross_encoded: Mask | None = None
    """For each A row, whether the cross-encoder had a say."""
    figures: dict[str, Any] = field(default_factory=dict)
    """JSON that describes the fit, for screens and reports."""
    notes: tuple[str, ...] = ()
    """Sentences that the user should read."""
    unclaimed: float = 1.0
    """The factor by which rivals that are not at hand, as in a lookup, may lower a pair's odds."""

    @property
    def ranking(self) -> Floats:
        return self.probability if self.order is None else self.order


class Tunable(Protocol):
    def fine_tune(self, examples: Examples, recipe: Recipe, seed: int, progress: Progress = silent) -> State:
        """Train a copy of the pretrained model, reporting `step` and `loss`. Merge the result into a model's state."""

    def tuned(self, state: State) -> Self:
        """The encoder with the fine-tuned weights in this state. It is unchanged if the state has none for it."""


class BiEncoder(Tunable, Protocol):
    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Floats:
        """One vector of unit length for each text."""


class CrossEncoder(Tunable, Protocol):
    def predict(self, left: Sequence[str], right: Sequence[str], progress: Progress = silent) -> Floats:
        """One raw score for each pair of texts."""


@dataclass(frozen=True)
class Encoders:
    """The transformer models of a run. Each loads on first use, so a run that needs neither never imports torch."""

    bi: BiEncoder
    cross: CrossEncoder

    def tuned(self, state: State) -> Self:
        return type(self)(self.bi.tuned(state), self.cross.tuned(state))


class Blocker(Protocol):
    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        """At most k distinct candidates for each A record. With one file, never the record itself.

        Within one file, identical rows may count as one candidate, and a row's own copies as none.
        """


class Comparer(Protocol):
    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        """The outcomes of any pairs, in their order. A pair's outcomes do not depend on the other pairs."""


class Scorer(Protocol):
    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        """Learn from the candidates and the labels. Raises InputError when it needs labels that are not there."""

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        """Apply what was learned, perhaps on other files."""

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        """What each field counts for: a row for each pair and a column for each field. Positive speaks for a match."""


@dataclass(frozen=True, eq=False)
class Excerpt:
    """What an index knows of the few rows of B that a lookup has at hand. The arrays run beside those rows."""

    total: int
    """The rows of the whole of B."""
    one_file: bool
    turned: bool
    """The indexed records were the model's file A."""
    record: Rows
    """Identical rows have the same number."""
    alike: Rows
    namesakes: Rows
    """Each is one of so many `alike` rows, which are so many different records."""


class LoneScorer(Protocol):
    """A fitted scorer for lookups. Each record gets the scores that it would get alone."""

    @property
    def reads_cells(self) -> bool:
        """Whether it needs the records' cells beside their fields. They take time to lay out."""

    def compare(self, inputs: Inputs, pairs: Pairs) -> Arrays: ...

    def score(self, inputs: Inputs, pairs: Pairs, outcomes: Arrays, excerpt: Excerpt) -> tuple[Scores, Arrays]:
        """With what each field counts for, as in `Scorer.weights`."""


@dataclass(frozen=True)
class Method:
    """A way to link: one choice for each stage."""

    blocker: Blocker
    comparer: Comparer
    scorer: Scorer
    k: int
    """The number of candidates, unless the settings give one."""
    alone: Callable[[State], LoneScorer] | None = None
    """Without it, a lookup gives `scorer` one record at a time, as a file of its own."""
    prepare: Callable[[Inputs], object] = lambda inputs: None
    """Parses the values for the comparer, while the blocker works."""
