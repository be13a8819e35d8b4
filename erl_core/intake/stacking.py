"""The records of many sources in one table with one set of columns, and each source taken out of it again.

Answers, audits and merging work on that table. Linking never does: it would lose the competition between files.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import SIDES, Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.domain.settings.sources import Mapped, Member
from erl_core.domain.sources import ID, KEY, SOURCE, STACKED, check_names, pool_name
from erl_core.domain.stages import Progress, Rows, silent
from erl_core.intake.headers import require_columns
from erl_core.intake.ids import record_ids
from erl_core.intake.pairing.sharing import suggest_mapping, with_the_rest
from erl_core.intake.prepare import join_filled
from erl_core.intake.values import numbers
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.standard import Ambiguous

NAME = "All sources"


def mapped(
    sources: Mapping[str, Records], settings: Settings, unique: Collection[str], progress: Progress = silent
) -> Settings:
    """With the sources, their columns and the fields. They are suggested, unless the settings map every source."""
    check_names(list(sources))
    if len(sources) < 2:
        raise InputError("Entities need at least two sources. For the duplicates in one file, use dedupe.")
    given = {member.name: member for member in settings.sources or ()}
    if settings.fields and all(name in given and given[name].columns for name in sources):
        compared, columns = {name for pair in settings.fields for name in pair.a + pair.b}, {}
        for name, records in sources.items():
            kept = [one for one in given[name].columns if one.name in compared or {*one.of} <= {*records.values}]
            require_columns(records.name, records.values.columns, [own for one in kept for own in one.of], "to compare")
            columns[name] = with_the_rest(name, records, tuple(kept), compared)
        fields = settings.fields
    else:
        columns, suggested = suggest_mapping(sources, unique, settings.ignore, progress)
        fields = settings.fields or suggested
    members = (given.get(name, Member(name=name)).but(unique=name in unique, columns=columns[name]) for name in sources)
    return settings.but(sources=tuple(members), fields=fields)


def check_distinct(records: Records, others: Collection[Records]) -> None:
    """Refuse the same records under two names."""
    for other in others:
        if other.values.shape == records.values.shape and other.values.equals(records.values):
            raise InputError(f"{records.name} holds the same records as {other.name}. Give each file once.")


def stack(sources: Mapping[str, Records], settings: Settings) -> Records:
    """The sources in the order of their names. Dates and numbers are rewritten, since each file has its own way."""
    sides = [(pair, side) for pair in settings.fields if not pair.digits for side in SIDES]
    kinds = {name: pair.kind_of(side) for pair, side in sides for name in getattr(pair, side)}
    members = settings.sources or ()
    names = list(dict.fromkeys([*KEY, *(one.name for member in members for one in member.columns)]))
    parts = []
    for member in sorted(members, key=lambda member: member.name):
        records = sources[member.name]
        cells = {one.name: _cells(records, one, kinds.get(one.name)).array for one in member.columns}
        blank = pd.array([""], dtype="str").repeat(len(records))
        cells |= {SOURCE: pd.array([member.name], dtype="str").repeat(len(records)), ID: records.ids.array}
        parts.append(pd.DataFrame({name: cells.get(name, blank) for name in names}))
    values = pd.concat(parts, ignore_index=True)
    rows = np.arange(len(values))
    return Records(NAME, record_ids(NAME, values, KEY, rows, rows), values, values, KEY, ReadOptions(), STACKED)


def taken_out(stacked: Records, *members: Member) -> tuple[Rows, Records]:
    """The rows of a source or of several, and their records with the columns that they fill."""
    names = [member.name for member in members]
    rows = np.flatnonzero(stacked.values[SOURCE].isin(names))
    columns = dict.fromkeys(name for member in members for name in member.mapping)
    values = stacked.values[list(columns)].iloc[rows].reset_index(drop=True)
    return rows, Records(pool_name(names), stacked.ids[rows], values, values, (), stacked.read)


def _cells(records: Records, column: Mapped, compared: Kind | None) -> pd.Series:
    cells = join_filled([records.values[name] for name in column.of]) if column.of[1:] else records.values[column.of[0]]
    if compared not in (None, Kind.DATE, Kind.TIME, Kind.NUMBER):
        return cells
    own = column_of(records, *column.of)
    kind = compared or own.kind
    comma = kind is Kind.NUMBER and (numbers.decimal_mark(numbers.bare(own.folded.values)) or own.read.decimal) == ","
    if kind.is_dated or comma:
        with suppress(*() if compared else (Ambiguous,)):
            return pd.Series(own.standard(kind).categorical()).astype("str")
    return cells
