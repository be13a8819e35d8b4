"""The columns that tell apart the members of a series within one file, such as one vendor's invoices.

They disagree in the clear matches, as a donor's gifts do, but here the matches are false. Where a file could be either,
merging less is the lesser harm.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.stages import Rows
from erl_core.intake.pairing import titles
from erl_core.intake.pairing.matches import values_of
from erl_core.intake.pairing.roles import Role, role_of
from erl_core.intake.values.columns import Column

_MARKS = (Kind.CODE, Kind.NUMBER, Kind.DATE, Kind.TIME)
_MOST_TRIED = 12
_REPEATED = 0.5
"""In a series, at least this share of the rows have another that is the same in all but its marks."""
_LONG = 2.5
"""With so many rows to a group, on average, copies are the less likely reading."""


def telling_columns(records: Records, fields: Sequence[FieldPair], spare: Sequence[Column]) -> list[Column]:
    """Those of the spare numbers, dates and amounts that are needed. None unless the file is a series."""
    marks = [column for column in spare if column.kind in _MARKS and role_of(column) is not Role.SERIAL]
    shared = [pair for pair in fields if not (pair.kind in _MARKS and _varies(values_of(records, pair, "a").codes))]
    if not marks or not shared:
        return []
    group = _groups([values_of(records, pair, "a").codes for pair in shared])
    sizes = np.bincount(group)
    if np.mean(sizes[group] > 1) < _REPEATED:
        return []
    marks = sorted(marks, key=lambda column: (-role_of(column).log_odds, column.name))[:_MOST_TRIED]
    others = [values_of(records, pair, "a").codes for pair in fields if pair not in shared]
    if twice := _entered_twice(group, marks, others):
        return twice
    marks = [column for column in marks if not titles.is_called(column.name, titles.BOOKKEEPING)]
    numbered = bool(others) or any(column.kind is Kind.CODE and _varies(column.folded.codes, 0.9) for column in marks)
    dated = any(column.kind.is_dated for column in marks)
    people = any(pair.kind is Kind.NAME for pair in shared)
    documents = (dated and not people) or (numbered and (dated or len(marks) <= 3))
    return marks if documents and len(records) >= _LONG * len(sizes) else []


def _varies(codes: Rows, least: float = 0.5) -> bool:
    return bool(np.count_nonzero(np.bincount(codes)[1:]) >= least * max(int(np.count_nonzero(codes)), 1))


def _groups(columns: Sequence[Rows]) -> Rows:
    group = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        group = pd.factorize(group << 32 | codes)[0]
    return group


def _entered_twice(group: Rows, marks: Sequence[Column], others: Sequence[Rows]) -> list[Column]:
    """The marks that agree together with another, within a group, far more often than each alone would have it."""

    def pairs(filled: np.ndarray, *columns: Rows) -> float:
        sizes = np.bincount(_groups([codes[filled] for codes in (group, *columns)]))
        return float(sizes @ (sizes - 1) / 2)

    found: set[Column | None] = set()
    coded = [*((column, column.guessed(column.kind).codes) for column in marks), *((None, codes) for codes in others)]
    for (x, ours), (y, theirs) in combinations(coded, 2):
        filled = (ours > 0) & (theirs > 0)
        if (x or y) and (both := pairs(filled, ours, theirs)) >= 3:
            chance = pairs(filled, ours) * pairs(filled, theirs) / pairs(filled)
            found |= {x, y} if both >= 3 + 4 * chance else set()
    return [column for column in marks if column in found]
