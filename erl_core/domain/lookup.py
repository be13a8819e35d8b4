"""What a lookup is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pandas as pd

from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import ReadOptions

LookupVerdict = Literal["match", "review", "no match"]
Cells = dict[str, str]
"""A record, by column."""

MOST_CANDIDATES = 50
MOST_RECORDS, MOST_BYTES, LONGEST_VALUE = 200, 1_000_000, 10_000
"""For one request to a server."""
INDEX_FORMAT = 2
"""Raise this when standard forms, keys or an index's layout change, so that projects build their indexes again.
`Index.load` must then rebuild an older one from the model and records that it holds."""


class NotReady(ErlinkError):
    """The same request will succeed a little later."""


@dataclass(frozen=True)
class KnownPartners:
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
    verdict: LookupVerdict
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
    def verdict(self) -> LookupVerdict:
        return self.candidates[0].verdict if self.candidates else "no match"


def lone_read(settings: Settings) -> ReadOptions:
    """A lone 07/03/1984 shows nothing. It is read as A's dates were or, if those showed nothing either, as B's."""
    a, b = settings.a.read, settings.b.read
    return ReadOptions(date_order=a.date_order or b.date_order, decimal=a.decimal or b.decimal or ".")


def check_number(n: object) -> None:
    if not isinstance(n, int | np.integer) or not 1 <= n <= MOST_CANDIDATES:
        raise InputError(f"n is the number of candidates, from 1 to {MOST_CANDIDATES}.")


def as_cells(record: Mapping[str, Any], decimal: str | None) -> Cells:
    """Values of any type as text. Numbers get the `decimal` mark by which they will be read."""
    return {name: _text(name, value, decimal or ".") for name, value in record.items()}


def _text(name: str, value: Any, decimal: str) -> str:
    if isinstance(value, str | bytes):
        return (value if isinstance(value, bytes) else value.encode(errors="replace")).decode(errors="replace")
    if not pd.api.types.is_scalar(value):
        raise InputError(f"The value of “{name}” is a {type(value).__name__}. Give text, a number or a date.")
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating | Decimal):
        plain = f"{value:f}" if isinstance(value, Decimal) else np.format_float_positional(value, trim="-")
        return plain.replace(".", decimal)
    return str(value).removesuffix(" 00:00:00")
