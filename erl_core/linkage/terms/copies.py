"""Rows that are equal in every field are one record to the model.

The distinct records are put in the order of a hash of their values. So the order of the rows changes nothing, and the
first few are a random sample that every engine draws alike.
"""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from erl_core.domain.records import Inputs, Records
from erl_core.domain.stages import Pairs, Rows
from erl_core.domain.threads import both
from erl_core.intake.pairing.flags import describing_columns
from erl_core.intake.pairing.roles import identifying_columns
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.standard import texts_of
from erl_core.linkage.blocks import best_first, firsts, place_in_group
from erl_core.linkage.terms.cutting import Hashes, hashed, mix
from erl_core.linkage.terms.values import once_for_inputs

COPIES_MET = 4
"""Within one file, so many copies of a record are a row's candidates. Rules and labels may set some of them apart."""
UNDECIDED = 0
"""The number of namesakes among rows that a left-out column tells apart, though it does not say who they are."""


@dataclass(frozen=True, eq=False)
class Side:
    hashes: Hashes
    """For each distinct record, rising. A record that is blank in every field has 0."""
    record: Rows
    """For each row, its distinct record."""
    rows: Rows
    """The rows, record by record."""
    starts: Rows

    @classmethod
    def of(cls, columns: list[pd.Categorical]) -> "Side":
        hashes = np.zeros(len(columns[0]), np.uint64)
        for place, column in enumerate(columns):
            salted = mix(hashed(texts_of(column)) + np.uint64(place))
            hashes += np.where(column.categories == "", np.uint64(0), salted)[column.codes]
        rows = np.argsort(hashes, kind="stable").astype(np.int32)
        new = np.append(True, np.diff(hashes[rows]) != 0)[: len(rows)]
        record = np.empty(len(rows), np.int32)
        record[rows] = np.cumsum(new) - 1
        return cls(hashes[rows[new]], record, rows, np.flatnonzero(new).astype(np.int32))

    @cached_property
    def sizes(self) -> Rows:
        return np.diff(self.starts, append=np.int32(len(self.rows)))

    @cached_property
    def turn(self) -> Rows:
        """For each row, its place among its copies."""
        turn = np.empty(len(self.rows), np.int32)
        turn[self.rows] = place_in_group(self.record[self.rows])
        return turn

    def copy(self, record: Rows, turn: Rows) -> Rows:
        return self.rows[self.starts[record] + turn % self.sizes[record]]


@dataclass(frozen=True, eq=False)
class Copies:
    distinct: Inputs
    a: Side
    b: Side
    namesakes: Rows
    """For each distinct record of B, how many different records its rows are, by columns that are not compared."""

    def of_distinct(self, pairs: Pairs) -> tuple[Pairs, Rows | slice, Rows | slice]:
        """The pairs of distinct records; for each, a place in `pairs`; and for each of `pairs`, its place in those."""
        found = Pairs(self.a.record[pairs.a], self.b.record[pairs.b])
        if len(self.a.hashes) == len(self.a.rows) and len(self.b.hashes) == len(self.b.rows):
            return found, slice(None), slice(None)
        # Only pairs with a copy at either end can repeat, and they are often few.
        repeats = np.flatnonzero((self.a.sizes > 1)[found.a] | (self.b.sizes > 1)[found.b])
        source = np.arange(len(found))
        source[repeats] = repeats[firsts(found[repeats])]
        kept = source == np.arange(len(found))
        return found[kept], np.flatnonzero(kept), (np.cumsum(kept) - 1)[source]

    def of_rows(self, found: Pairs, k: int) -> Pairs:
        """Blocks of distinct records as blocks of rows."""
        sizes = np.bincount(found.a, minlength=len(self.a.hashes)).astype(np.int32)
        a = np.repeat(np.arange(len(self.a.rows), dtype=np.int32), sizes[self.a.record])
        place = place_in_group(a)
        b = found.b[(np.cumsum(sizes, dtype=np.int32) - sizes)[self.a.record[a]] + place]
        if len(self.b.hashes) == len(self.b.rows):
            return Pairs(a, self.b.rows[b])
        return self._within_file(a, b) if self.distinct.one_file else self._across_files(a, b, place, k)

    def _across_files(self, a: Rows, b: Rows, place: Rows, k: int) -> Pairs:
        """Copies share the k places with other candidates. Each copy of A starts at another of B, for one to one."""
        which = np.repeat(np.arange(len(a)), np.minimum(self.b.sizes[b], np.maximum(k - place, 1)))
        further = place_in_group(which)
        pairs = Pairs(a[which], self.b.copy(b[which], self.a.turn[a[which]] + further))
        pairs = pairs[best_first(pairs.a, -(place[which] + further).astype(np.float32))]
        return pairs[place_in_group(pairs.a) < k]

    def _within_file(self, a: Rows, b: Rows) -> Pairs:
        """A row meets the first few copies of itself and of each neighbour. Clustering counts them once."""
        own = np.flatnonzero((self.a.sizes > 1)[self.a.record] & (self.a.hashes != 0)[self.a.record]).astype(np.int32)
        a, b = np.concatenate([own, a]), np.concatenate([self.a.record[own], b])
        which = np.repeat(np.arange(len(a)), np.minimum(self.b.sizes[b], COPIES_MET))
        pairs = Pairs(a[which], self.b.copy(b[which], place_in_group(which)))
        pairs = pairs[pairs.a != pairs.b]
        return pairs[np.argsort(pairs.a, kind="stable")]


def copies_of(inputs: Inputs) -> Copies:
    copies = _copies(inputs)
    return replace(copies, distinct=replace(copies.distinct, census=inputs.census))


def fingerprints(inputs: Inputs) -> Hashes:
    """For each row of A, the hash that it shares with its copies."""
    side = sides_of(inputs)[0]
    return side.hashes[side.record]


def sides_of(inputs: Inputs) -> tuple[Side, Side]:
    same = inputs.one_file and all(f.a is f.b for f in inputs.fields)
    a_columns, b_columns = ([column for f in inputs.fields for column in getattr(f, side)] for side in "ab")
    if not inputs.one_file:
        return both(lambda: Side.of(a_columns), lambda: Side.of(b_columns))
    side = Side.of(a_columns if same else a_columns + b_columns)
    return side, side


@once_for_inputs
def _copies(inputs: Inputs) -> Copies:
    a, b = sides_of(inputs)
    a_rows, b_rows = a.rows[a.starts], b.rows[b.starts]
    fields = []
    for f in inputs.fields:
        left = tuple(column[a_rows] for column in f.a)
        fields.append(replace(f, a=left, b=left if f.a is f.b else tuple(column[b_rows] for column in f.b)))
    records = _bare(inputs.a, a_rows)
    others = records if inputs.one_file else _bare(inputs.b, b_rows)
    return Copies(replace(inputs, a=records, b=others, fields=tuple(fields)), a, b, _namesakes(inputs, b))


def _bare(records: Records, rows: Rows) -> Records:
    """The stages read only the fields, so neither the cells nor the ids are copied."""
    cells = pd.DataFrame(index=pd.RangeIndex(len(rows)))
    return replace(records, ids=cells.index, values=cells, original=cells)


def _namesakes(inputs: Inputs, b: Side) -> Rows:
    result = np.ones(len(b.hashes), np.int32)
    repeated = np.flatnonzero(b.sizes[b.record] > 1)
    if inputs.one_file or not len(repeated):
        return result

    def values_of(name: str) -> Rows:
        column = column_of(inputs.b, name)
        held = Pairs(b.record[repeated], column.guessed(column.kind).codes[repeated])
        values = Pairs.from_keys(np.unique(held[held.b > 0].keys))
        return np.bincount(values.a, minlength=len(result)).astype(np.int32)

    used = {*inputs.ignored, *(name for f in inputs.fields for name in f.pair.b)}
    identifying = identifying_columns(inputs.b, used)
    result = reduce(np.maximum, map(values_of, identifying), result)
    for name in describing_columns(inputs.b, {*used, *identifying}):
        result[(values_of(name) > 1) & (result == 1)] = UNDECIDED
    return result
