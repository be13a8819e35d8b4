"""What a lookup is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from erl_core.domain.errors import ErlinkError, InputError

Verdict = Literal["match", "review", "no match"]
Cells = dict[str, str]
"""A record, by column."""

MOST_CANDIDATES = 50
MOST_RECORDS, MOST_BYTES, LONGEST_VALUE = 200, 1_000_000, 10_000
"""For one request to a server."""
INDEX_FORMAT = 2
"""Raise this when standard forms, keys or an index's layout change, so that older indexes are built again."""


class NotReady(ErlinkError):
    """The same request will succeed a little later."""


@dataclass(frozen=True)
class Said:
    """What the labels say of a record, by B id."""

    matches: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    complete: bool = False
    """It has no partner but those listed."""


@dataclass(frozen=True)
class Reason:
    """What a field counts for. A positive weight speaks for a match."""

    field: str
    outcome: str
    weight: float


@dataclass(frozen=True)
class Candidate:
    """The probability is always the model's. The verdict also obeys the rules and labels."""

    b_id: str
    probability: float
    verdict: Verdict
    entity_id: str
    decided_by: str
    reasons: list[Reason]
    record: Cells


@dataclass(frozen=True)
class Found:
    candidates: list[Candidate]
    """Best first, without those that a rule or a label rejects."""
    known_as: tuple[str, ...] = ()
    """The ids of the A records that have the same compared values."""

    @property
    def verdict(self) -> Verdict:
        return self.candidates[0].verdict if self.candidates else "no match"


def check_number(n: object) -> None:
    if not isinstance(n, int | np.integer) or not 1 <= n <= MOST_CANDIDATES:
        raise InputError(f"n is the number of candidates, from 1 to {MOST_CANDIDATES}.")


def as_cells(record: Any) -> Cells:
    """Values of any type as text."""
    if not isinstance(record, Mapping | pd.Series):
        raise InputError(f"A record is a dict of column to value, not a {type(record).__name__}.")
    return {str(name): _text(name, value) for name, value in record.items()}


def _text(name: object, value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if not pd.api.types.is_scalar(value):
        raise InputError(f"The value of “{name}” is a {type(value).__name__}. Give text, a number or a date.")
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value, trim="-")
    return str(value).removesuffix(" 00:00:00")
