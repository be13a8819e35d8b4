"""Whether the values of a cluster say the same thing, however each is written."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Mask, Rows
from erl_core.entities.amounts import units_of
from erl_core.intake.values.columns import Column

NO = ("no", "n", "false", "f", "0", "0.0", "off", "-", "none", "non", "nein", "nee", "nej", "falsch", "faux")
YES = ("yes", "y", "true", "t", "1", "1.0", "on", "x", "oui", "ja", "si", "sim", "wahr", "vrai")
"""A word that is missing from these can cause a conflict, and never hides one."""

FEW = 12
"""A column with no more values than this may be a flag or a status, however small the file."""
LAST_DIGITS = 4

Texts = NDArray


@dataclass(frozen=True, eq=False)
class Meanings:
    """One column of the records that have duplicates."""

    cluster: Rows
    texts: Texts
    """Equal where two cells say the same, and blank where one says nothing."""
    fullest: Texts
    """The longest text of the record's cluster."""
    partial: Mask
    """The cell says a part of what the fullest does, as the last four digits of a number do."""

    @classmethod
    def of(cls, column: Column, rows: Rows, cluster: Rows) -> Self:
        texts = _texts(column, rows)
        fullest = texts[best(cluster, np.strings.str_len(texts))[cluster]]
        partial = (texts != "") & (texts != fullest)
        partial[partial] = _is_part(texts[partial], fullest[partial], column.kind)
        return cls(cluster, texts, fullest, partial)

    @property
    def filled(self) -> Mask:
        return self.texts != ""

    def conflicting(self) -> Mask:
        """For each cluster, whether its records say different things."""
        return anywhere(self.cluster, self.filled & ~self.partial & (self.texts != self.fullest))


def best(cluster: Rows, *preferences: NDArray) -> Rows:
    """The position in each cluster with the greatest preferences, the first of them deciding; then the first."""
    order = np.lexsort([*(-np.asarray(key, dtype=np.int64) for key in reversed(preferences)), cluster])
    return order[np.flatnonzero(np.diff(cluster[order], prepend=-1))]


def anywhere(cluster: Rows, holds: Mask) -> Mask:
    """For each cluster, whether this holds for one of its records."""
    return np.bincount(cluster, holds) > 0


def distinct(column: Column) -> int:
    return int(np.count_nonzero(column.folded.counts))


def is_flag(column: Column) -> bool:
    """Whether it holds one of a few answers, in whatever words: a flag, a status or a category."""
    if column.kind is Kind.CATEGORY:
        return True
    if not 0 < distinct(column) <= FEW:
        return False
    values = column.folded.categories
    return values.str.len().max() <= (30 if column.kind in (Kind.NAME, Kind.TEXT) else 1)


def is_yes_or_no(column: Column) -> bool:
    return 0 < distinct(column) <= FEW and {*column.folded.categories} <= {"", *NO, *YES}


def _texts(column: Column, rows: Rows) -> Texts:
    def cells(kind: Kind) -> pd.Series:
        return pd.Series(column.guessed(kind)[rows].categorical()).astype("str")

    texts = cells(Kind.TEXT)
    if is_yes_or_no(column):
        texts = texts.mask(texts.isin(YES), YES[0]).mask(texts.isin(NO), NO[0])
    elif column.kind is Kind.NUMBER:
        texts = (cells(Kind.NUMBER) + "|" + units_of(texts)).where(texts != "", "")
    elif column.kind is Kind.CODE:
        # In a short code a sign or a zero is the point: A+ is not A-.
        texts = texts.mask(texts.str.len() >= LAST_DIGITS, cells(Kind.CODE))
    elif column.kind is not Kind.TEXT and not is_flag(column):
        texts = cells(column.kind)
    return texts.to_numpy(object).astype(np.dtypes.StringDType())


def _is_part(texts: Texts, fuller: Texts, kind: Kind) -> Mask:
    begins, length = np.strings.startswith(fuller, texts), np.strings.str_len(texts)
    if kind is Kind.NUMBER or kind.is_dated:  # An amount without its currency, or a year without its day.
        return begins
    if kind in (Kind.CODE, Kind.PHONE):
        ends = np.strings.endswith(fuller, np.strings.zfill(texts, LAST_DIGITS))
        return ends & (length <= LAST_DIGITS) & (np.strings.str_len(fuller) >= LAST_DIGITS + 2)
    return begins & (np.strings.count(texts, " ") >= 2)  # A note that was added to.
