"""File B laid out for lookups, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from erl_core.domain.lookup import MOST_CANDIDATES
from erl_core.domain.records import Field, Inputs, Records
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.domain.settings.rules import Condition
from erl_core.domain.stages import Excerpt, Pairs, Rows, State
from erl_core.engines.lookup.asking import Columns, Reader, as_records, as_two_files
from erl_core.intake.conditions import operands
from erl_core.intake.headers import require_columns
from erl_core.intake.inputs import make_field
from erl_core.intake.settling import as_written
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.standard import Coded
from erl_core.linkage.blocking.default import Index, index
from erl_core.linkage.blocks import concatenate, place_in_group
from erl_core.linkage.deciding import rules
from erl_core.linkage.scoring.auto.method import field_comparer
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.census import COUNTS, Commonest, Counted
from erl_core.linkage.terms.copies import Side, copies_of
from erl_core.linkage.terms.cutting import Hashes

ID, CELL, STANDARD = "id", "cell ", "standard "
FEW_PAIRS = 1_000


@dataclass(frozen=True, eq=False)
class Keyed:
    """Rows by a hash. A hash of 0 meets nothing."""

    keys: Hashes
    rows: Rows

    @classmethod
    def of(cls, keys: Hashes) -> Self:
        rows = np.argsort(keys, kind="stable").astype(np.int32)
        return cls(keys[rows], rows)

    def meeting(self, keys: Hashes, most: int) -> Pairs:
        start, end = (np.searchsorted(self.keys, keys, side) for side in ("left", "right"))
        asked = np.repeat(np.arange(len(keys), dtype=np.int32), np.minimum(end - start, most) * (keys != 0))
        return Pairs(asked, self.rows[start[asked] + place_in_group(asked)])


@dataclass(frozen=True, eq=False)
class Known:
    """Records by their compared cells, so that one which is asked about again has its labels."""

    names: list[str]
    rows: Keyed
    ids: pa.RecordBatch

    @classmethod
    def of(cls, records: Records | None, names: list[str]) -> Self:
        keys = np.empty(0, np.uint64) if records is None else _fingerprints(records.values, names)
        ids = pd.Index([], dtype="str") if records is None else records.ids
        return cls(names, Keyed.of(keys), pa.record_batch({ID: _texts(ids)}))

    def among(self, columns: Columns, size: int) -> list[tuple[str, ...]]:
        """For each of these records, the ids of those with the same cells."""
        known: list[tuple[str, ...]] = [()] * size
        if len(self.ids):
            same = self.rows.meeting(_fingerprints(columns, self.names), MOST_CANDIDATES)
            for row, a_id in zip(same.a, self.ids.column(ID).take(same.b).to_pylist(), strict=True):
                known[row] += (a_id,)
        return known


@dataclass(frozen=True, eq=False)
class Indexed:
    one_file: bool
    table: pa.RecordBatch
    """For each row, its id, its cells and the standard form of its fields."""
    searches: list[Index]
    """Over the distinct records."""
    copies: Side
    namesakes: Rows
    census: Counted
    read: dict[str, Any]
    kinds: dict[str, dict[str, str]]
    """By side, the kinds of the columns that rules test. A few rows would not show them."""
    equal: list[Keyed]
    """One for each of the `equalities`."""
    known: Known
    """The rows of A, where it was at hand."""

    @classmethod
    def of(
        cls, b: Records, model: Model, one_file: bool, a: Records | None = None, whole: Records | None = None
    ) -> Self:
        """`whole` is the table of all sources, where B is one of them. Its columns have the kinds that rules go by."""
        settings = as_two_files(model.settings) if one_file else model.settings
        reader = Reader(settings)
        needed = [*(name for pair in settings.fields for name in pair.b), *settings.tested_columns("b")]
        require_columns(b.name, b.values.columns, needed, "to compare, as the model does")
        nobody = as_records(1, reader.columns([{reader.compared[0]: ""}]), reader.read)
        b = as_written(nobody, b, settings)[1]
        if one_file and b.read.date_order is None:  # As `make_field` guesses for a column that meets only itself.
            b = replace(b, read=b.read.but(date_order="day-first"))
        estimates = _Estimates(model.state.get(COUNTS, {}))
        paired = tuple(make_field(nobody, b, pair) for pair in settings.fields)
        inputs = Inputs(nobody, b, paired, estimates, settings.ignore)
        copies = copies_of(inputs)
        field_comparer(settings).compare(copies.distinct, concatenate([]))
        searches = index(copies.distinct)

        kinds = _kinds(settings, b if one_file else a, b) if whole is None else _kinds(settings, whole, whole)
        tell_kinds(nobody, kinds["a"])
        tell_kinds(b, kinds["b"])
        columns = {ID: b.ids} | {CELL + name: cells for name, cells in b.values.items()}
        columns |= {f"{STANDARD}{f.name} {n}": column for f in paired for n, column in enumerate(f.b)}
        return cls(
            one_file,
            pa.record_batch({name: _texts(cells) for name, cells in columns.items()}),
            searches,
            copies.b,
            copies.namesakes,
            Counted(estimates.subjects),
            b.read.model_dump(mode="json", include={"date_order", "decimal"}),
            kinds,
            [Keyed.of(equality_hashes(inputs, conditions, 1)) for conditions in equalities(settings)],
            Known.of(a, reader.compared),
        )

    @cached_property
    def _read(self) -> ReadOptions:
        return ReadOptions(**self.read)

    def excerpt(self, rows: Rows, turned: bool) -> Excerpt:
        record = self.copies.record[rows]
        namesakes = np.ones(len(rows), np.int32) if self.one_file else self.namesakes[record]
        return Excerpt(len(self.table), self.one_file, turned, record, self.copies.sizes[record], namesakes)

    def some(
        self, table: pa.RecordBatch, settings: Settings, with_cells: bool
    ) -> tuple[Records, list[tuple[Coded, ...]]]:
        """These rows of its table as a file of their own, with side B of each field."""
        records = as_records(len(table), cells_of(table) if with_cells else None, self._read)
        if with_cells:
            tell_kinds(records, self.kinds["b"])

        def column(name: str) -> Coded:
            return Coded.of_few(table.column(name).to_pylist())

        widths = ((pair.name, len(pair.parts("b"))) for pair in settings.fields)
        return records, [tuple(column(f"{STANDARD}{name} {n}") for n in range(width)) for name, width in widths]


@dataclass(frozen=True, eq=False)
class _Estimates:
    """From the counts of B, those that a batch would have had: of both files, with a partner for a rare term."""

    remembered: State
    subjects: dict[str, Commonest] = field(default_factory=dict)

    def __call__(self, subject: str, terms: Hashes, counts: Rows, total: int) -> tuple[Rows, int]:
        if subject not in self.subjects:
            known = Commonest(**self.remembered.get(subject, {"terms": terms[:0], "counts": counts[:0], "total": 0}))
            whole = max(known.total, total)
            held = counts > 0
            expected = 2 + np.rint((counts[held] - 1) * min(whole / max(total, 1), 2)).astype(np.int32)
            listed = np.concatenate([known.terms, terms[held]])
            numbers = np.concatenate([known.counts, expected]).astype(np.int32)
            # What the model counted stands, unless this file is the larger one.
            numbers[len(known.terms) :][(known.of(terms[held]) > 0) & (known.total > total)] = 0
            order = np.lexsort((-numbers, listed))
            first = order[np.append(True, np.diff(listed[order]) != 0)[: len(order)]]
            self.subjects[subject] = Commonest(listed[first], numbers[first], whole, otherwise=1)
        return self.subjects[subject].of(terms), self.subjects[subject].total


def joined(a: Records, b: Records, settings: Settings, sides: Sequence[Any], census: Counted) -> Inputs:
    paired = tuple(Field(*parts) for parts in zip(settings.fields, *sides, strict=True))
    return Inputs(a, b, paired, census, settings.ignore, few=len(b) * len(a) <= FEW_PAIRS)


def cells_of(table: pa.RecordBatch) -> dict[str, list[str]]:
    names = (name for name in table.schema.names if name.startswith(CELL))
    return {name.removeprefix(CELL): table.column(name).to_pylist() for name in names}


def equalities(settings: Settings) -> list[list[Condition]]:
    """The sets of conditions whose pairs are candidates whatever the search finds."""
    always = [[c for c in rule.when if c.is_equality] for rule in rules.always(settings.rules)]
    same = [Condition(a=constraint.a, b=constraint.b) for constraint in settings.blocking.same]
    return [conditions for conditions in [*always, same] if conditions]


def equality_hashes(inputs: Inputs, conditions: Sequence[Condition], side: int) -> Hashes:
    """For side 0 or 1, a hash that is equal where all the conditions' columns are; 0 where one is blank."""
    columns = [operands(inputs.a, inputs.b, condition)[:2][side] for condition in conditions]
    hashes = _hashes([cutting.hashed(column.values)[column.codes] for column in columns])
    return hashes * np.all([column.codes != 0 for column in columns], axis=0)


def _fingerprints(columns: Columns | pd.DataFrame, names: Sequence[str]) -> Hashes:
    """Equal for records that differ at most in letter case and in spaces around a value."""
    cells = ([cell.strip().lower() for cell in np.asarray(columns[name], object)] for name in names)
    return _hashes([pd.util.hash_array(np.array(column, object), categorize=False) for column in cells])


def tell_kinds(records: Records, kinds: dict[str, str]) -> None:
    for name, kind in kinds.items():
        if name in records.values:
            column_of(records, name).kind = Kind(kind)


def _kinds(settings: Settings, a: Records | None, b: Records) -> dict[str, dict[str, str]]:
    """Without A at hand, a column of it has the kind of the B column or the field that it is held against."""
    in_b = {name: column_of(b, name).kind.value for name in settings.tested_columns("b")}
    if a is not None:
        return {"a": {name: column_of(a, name).kind.value for name in settings.tested_columns("a")}, "b": in_b}
    in_a = {pair.a[0]: pair.kind.value for pair in settings.fields if len(pair.a) == 1}
    tests = [condition for rule in settings.rules for condition in rule.when]
    tests += [Condition(a=constraint.a, b=constraint.b) for constraint in settings.blocking.same]
    in_a |= {left: in_b[right] for c in tests for left, right in zip(c.columns("a"), c.columns("b"), strict=False)}
    return {"a": {name: kind for name, kind in in_a.items() if name in settings.tested_columns("a")}, "b": in_b}


def _hashes(columns: list[Hashes]) -> Hashes:
    return np.sum([cutting.mix(column + np.uint64(place)) for place, column in enumerate(columns)], axis=0)


def _texts(cells: pd.Index | pd.Series | pd.Categorical) -> pa.Array:
    texts = pa.array(cells.categories).take(cells.codes) if isinstance(cells, pd.Categorical) else pa.array(cells)
    texts = texts.cast(pa.large_string())
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
