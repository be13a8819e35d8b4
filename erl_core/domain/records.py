"""A file's records, and the standardised fields on which two files are compared."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from erl_core.domain.settings.fields import SIDES, FieldPair, Kind, Side
from erl_core.domain.settings.files import Filter, ReadOptions


@dataclass(frozen=True)
class Doubt:
    """Something in how a file was read that only its owner can judge."""

    text: str
    leave_out: Filter | None = None
    """The step that leaves out a row which may be no record. None for a doubt about the encoding or the header."""
    answered: bool = False
    """The user chose the encoding."""
    header: bool = False
    """The row that names the columns may be a record."""
    erased: bool = False
    """The file brings back a record that was erased."""

    @property
    def note(self) -> str:
        """With its cure, for those who have no screen to press it on."""
        if self.erased:
            return self.text
        if self.leave_out:
            return f"{self.text} To leave it out, {self.leave_out.advice}."
        if self.header:
            where = "on the Data screen, with --header-row, or as read.header_row in a settings file"
            return f"{self.text} Give the header's row as 0 if there is none, or else as 1: {where}."
        where = "on the Data screen, with --encoding, or as read.encoding in a settings file"
        return f"{self.text} If they look wrong, choose the encoding: {where}."


def notes_on(doubts: Iterable[Doubt]) -> tuple[str, ...]:
    return tuple(doubt.note for doubt in doubts if not doubt.answered)


@dataclass(frozen=True, eq=False)
class Records:
    """One file. Every cell is text, a blank is "", and a record's position is its *row*."""

    name: str
    ids: pd.Index
    """One distinct, non-blank id for each record."""
    values: pd.DataFrame
    """Every column after the preparation steps, the id columns included."""
    original: pd.DataFrame
    """The same records as they stood in the file, for display and export."""
    id_columns: tuple[str, ...]
    """Empty when the ids are row numbers."""
    read: ReadOptions
    format: str = ""
    sheets: tuple[str, ...] = ()
    """All the sheets of a workbook, of which `read` names the one that was read."""
    doubts: tuple[Doubt, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        return notes_on(self.doubts)

    @property
    def sheets_unread(self) -> str:
        """A sentence to add to an error that the wrong sheet would explain."""
        others = ", ".join(f"“{sheet}”" for sheet in self.sheets if sheet != self.read.sheet)
        return others and f" Of {self.name}, the sheet “{self.read.sheet}” was read, and not {others}."

    def __len__(self) -> int:
        return len(self.ids)


class Standard(Protocol):
    """A column in standard form. A pandas Categorical is one, but takes long to make for a few records."""

    @property
    def categories(self) -> pd.Index: ...

    @property
    def codes(self) -> np.ndarray: ...

    def __getitem__(self, rows: np.ndarray) -> "Standard": ...

    def __len__(self) -> int: ...


@dataclass(frozen=True, eq=False)
class Field:
    """The standardised values of a field pair: one column a side, or several of which any may agree."""

    pair: FieldPair
    a: tuple[Standard, ...]
    b: tuple[Standard, ...]
    sides: tuple[Side, Side] = SIDES
    """The pair's sides from which `a` and `b` come."""

    @property
    def name(self) -> str:
        return self.pair.name

    @property
    def kind(self) -> Kind:
        return self.pair.kind


Census = Callable[[str, np.ndarray, np.ndarray, int], tuple[np.ndarray, int]]
"""From a subject's terms, with their counts and total among the records at hand, to those of the whole files."""


def at_hand(subject: str, terms: np.ndarray, counts: np.ndarray, total: int) -> tuple[np.ndarray, int]:
    """The records at hand are the whole files."""
    return counts, total


@dataclass(frozen=True, eq=False)
class Inputs:
    """What the stages work on. With one file, B is A."""

    a: Records
    b: Records
    fields: tuple[Field, ...]
    census: Census = at_hand
    ignored: tuple[str, ...] = ()
    """Columns that must not even tell two records apart."""
    few: bool = False
    """There are so few records, and nothing is fitted to them, that a call costs more than the values that it takes."""

    @property
    def one_file(self) -> bool:
        return self.a is self.b

    @property
    def file_names(self) -> tuple[str, ...]:
        return (self.a.name,) if self.one_file else (self.a.name, self.b.name)
