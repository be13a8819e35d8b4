"""Records that arrive one at a time, prepared and standardised as the rows of file A were."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import Cells, as_cells, lone_read
from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.files import Filter, ReadOptions, Step
from erl_core.intake.ids import is_called_id
from erl_core.intake.pairing.synonyms import respelled
from erl_core.intake.prepare import apply_step, columns_needed
from erl_core.intake.values import dates
from erl_core.intake.values.aliases import by_alias
from erl_core.intake.values.forms import in_form
from erl_core.intake.values.pooling import pooled
from erl_core.intake.values.quantities import related
from erl_core.intake.values.standard import Coded, as_kind, folded

Columns = Mapping[str, Sequence[str]]

_NO_CELLS = pd.DataFrame()


@dataclass(frozen=True, eq=False)
class Reader:
    settings: Settings

    @cached_property
    def read(self) -> ReadOptions:
        return lone_read(self.settings)

    @cached_property
    def compared(self) -> list[str]:
        return list(dict.fromkeys(name for pair in self.settings.fields for name in pair.a))

    def cells(self, record: Any, harmless: Collection[str] = ()) -> Cells:
        """Of a program's record, the values that count. Its keys may differ in letter case, spaces and underscores.

        A key that is neither used nor `harmless` may be another name for a column that the record lacks.
        """
        if hasattr(record, "_asdict"):
            record, harmless = record._asdict(), [*harmless, "Index"]
        if not isinstance(record, Mapping | pd.Series):
            raise InputError(f"A record is a dict of column to value. This one is of type {type(record).__name__}.")
        given, named, unused = {str(key): value for key, value in record.items()}, dict[str, Any](), []
        for key, value in given.items():
            names = [key] if key in self._used else self._by_spelling.get(_spelling(key), [])
            named |= {name: value for name in names if name == key or name not in given}
            if not names:
                unused.append(key)
        if unused and (lacking := self._lacking(named)):
            known = {*map(_spelling, [*harmless, *self.settings.ignore, *(self.settings.a.id or ())])}
            if unknown := [key for key in unused if _spelling(key) not in known and not is_called_id(key)]:
                raise InputError(
                    f"The record has the unknown key “{unknown[0]}”, and lacks {', '.join(lacking)}. "
                    "Rename the key or leave it out, or give None for the columns that are blank."
                )
        return as_cells(named, self.read.decimal)

    def columns(self, records: Sequence[Cells]) -> Columns:
        """After the preparation steps. What a record lacks is blank, and no filter turns it away."""
        steps, sources, tested = self._steps, self._sources, self.settings.tested_columns("a")
        records = [self._under_own_names(record) for record in records]
        for record in records:
            if record.keys().isdisjoint([*self.compared, *sources]):
                raise nothing_to_compare(self.compared)
        columns = {name: [one.get(name, "") for one in records] for name in [*sources, *self.compared, *tested]}
        if not steps:
            return columns
        given = table = pd.DataFrame(columns, dtype="str")
        for step in steps:
            table = apply_step(step, table, self.read)
        # A caller may give the parts that a step would make, rather than what it makes them from.
        made = given.columns.difference([*sources, *(name for name in given if given[name].equals(table[name]))])
        table[made] = table[made].mask(table[made] == "", given[made])
        return table.to_dict("list")

    def fields(self, columns: Columns) -> list[tuple[Coded, ...]]:
        """Side A of each field. A record's standard form does not depend on the records beside it."""
        parts = [_joined(columns, pair, names) for pair, own in self._parts for names, _ in own]
        cells = folded(pa.array([cell for column in parts for cell in column], pa.large_string()))
        texts = iter(cells.to_numpy(zero_copy_only=False).reshape(len(parts), -1).tolist())
        return [
            tuple(self._standard(Coded.of_few(next(texts)), pair, is_list) for _, is_list in own)
            for pair, own in self._parts
        ]

    @cached_property
    def _parts(self) -> list[tuple[FieldPair, list[tuple[tuple[str, ...], bool]]]]:
        """For each field, the columns that make each of its values, and whether they list aliases."""
        return [(pair, list(zip(pair.parts("a"), pair.lists("a"), strict=True))) for pair in self.settings.fields]

    @cached_property
    def _steps(self) -> list[Step]:
        return [step for step in self.settings.a.prepare if not isinstance(step, Filter)]

    @cached_property
    def _sources(self) -> list[str]:
        return [name for step in self._steps for name in columns_needed(step)]

    @cached_property
    def _alike(self) -> list[FieldPair]:
        return [*filter(_is_alike, self.settings.fields)]

    @cached_property
    def _used(self) -> set[str]:
        in_b = (name for pair in self._alike for name in pair.b)
        return {*self._sources, *self.compared, *self.settings.tested_columns("a"), *in_b}

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        return {
            _spelling(name): [one for one in self._used if _spelling(one) == _spelling(name)] for name in self._used
        }

    def _lacking(self, given: Collection[str]) -> list[str]:
        """The columns that are compared or tested, and are neither given nor made from what is."""
        there = set(given)
        for step in self._steps:
            if there.issuperset(columns_needed(step)):
                into = getattr(step, "into", ())
                there.update([into] if isinstance(into, str) else into)
        unmet = (pair for pair in self.settings.fields if not (_is_alike(pair) and there.issuperset(pair.b)))
        compared = (name for pair in unmet for name in pair.a)
        return [name for name in dict.fromkeys([*compared, *self.settings.tested_columns("a")]) if name not in there]

    def _standard(self, column: Coded, pair: FieldPair, is_list: bool = False) -> Coded:
        if is_list:
            return by_alias(column, pair.kind, lambda members: self._standard(members, pair))
        read = self.read
        if pair.kind_of("a").is_dated and not read.date_order:
            for place, value in enumerate(column.values.to_pylist()):
                if value[:4].isdigit() and len(value) != 8:
                    continue
                if value and dates.day_is_first(column.values[place : place + 1]) is None:
                    raise InputError(
                        f"In “{pair.name}”, day and month cannot be told apart, and the files give no example. "
                        "Write the date as in 1984-03-07."
                    )
        standard = related(as_kind(in_form(column, pair), pair.kind_of("a"), read, pair.name, settled=True), pair, "a")
        return respelled(standard, pair.synonyms or ())

    def _under_own_names(self, record: Cells) -> Cells:
        """Such a field may also be given under the names that B has for it."""
        for pair in self._alike:
            if record.keys().isdisjoint(pair.a) and not record.keys().isdisjoint(pair.b):
                values = [record.get(name, "") for name in pair.b]
                values = values if len(pair.a) == len(pair.b) else [" ".join(filter(None, values))]
                record = record | dict(zip(pair.a, values, strict=False))
        return record


def as_two_files(settings: Settings) -> Settings:
    """The settings of one file, for a record that stands outside it. A rule holds from either end of a pair."""
    mirrored = (rule.but(when=[condition.mirrored for condition in rule.when]) for rule in settings.rules)
    return settings.but(b=settings.a, rules=tuple(dict.fromkeys([*settings.rules, *mirrored])))


def nothing_to_compare(compared: Sequence[str]) -> InputError:
    return InputError(f"The record has none of the compared columns: {', '.join(compared)}.")


def as_records(size: int, columns: Columns | None, read: ReadOptions) -> Records:
    """Without `columns`, for stages that read only the fields."""
    cells = _NO_CELLS if columns is None else pd.DataFrame(columns, dtype="str")
    ids = pd.RangeIndex(size) if columns is None else pd.Index(range(size)).astype("str")
    return Records("The record", ids, cells, cells, (), read)


def _is_alike(pair: FieldPair) -> bool:
    """Whether its values mean the same in both files."""
    return not (pair.relation and pair.relation.converts)


def _spelling(name: str) -> str:
    return "".join(name.replace("_", " ").split()).casefold()


def _joined(columns: Columns, pair: FieldPair, names: tuple[str, ...]) -> list[str]:
    if pair.combine == "pool":
        return list(pooled([columns[name] for name in names]).to_pylist())
    return [" ".join(filter(None, map(str.strip, row))) for row in zip(*(columns[name] for name in names), strict=True)]
