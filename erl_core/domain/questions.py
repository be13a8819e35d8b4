"""What erlink asks to learn what counts as the same, and the pairs that it chooses from."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from erl_core.domain.stages import State

QUESTION, CORRECTED = "question", "correction"
"""The origins of two kinds of label: an answer to a question, and a decision that someone picked out on Results."""


@dataclass(frozen=True)
class Question:
    """One pair that stands for all pairs which differ in the same way."""

    a_id: str
    b_id: str
    pairs: int
    """About how many it stands for, itself included."""
    like_it: tuple[tuple[str, str], ...]
    """The ids of one or two of those."""


@dataclass(frozen=True)
class Effect:
    """About how many records gain a link by a change of the labels, and how many lose one."""

    gain: int
    lose: int


@dataclass(frozen=True, eq=False)
class Survey:
    """Of one linkage, the blocks of a fair sample of the cases and those of labelled ones, as scored without labels."""

    pairs: pd.DataFrame
    """a_id, b_id, log_odds, lead, namesakes, askable, and the place of the case in a random order, from 0 to 1."""
    outcomes: pd.DataFrame
    columns: State
    """What the scorer knows of the fields."""
    share: float
    """The cases with a place below this are the sample."""
    one_file: bool

    def thinned(self, factor: int, labelled: pd.Index) -> Self:
        share = self.share / factor
        kept = ((self.pairs["place"] < share) | self.pairs["a_id"].isin(labelled)).to_numpy()
        pairs, outcomes = (table[kept].reset_index(drop=True) for table in (self.pairs, self.outcomes))
        return replace(self, pairs=pairs, outcomes=outcomes, share=share)
