"""Lookups among many sources. Each source is searched with the model of one of its linkages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import Candidate, Cells, Found, KnownPartners, check_number
from erl_core.domain.records import Records
from erl_core.domain.results import DecidedBy, Model
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, turned
from erl_core.domain.settings.files import ReadOptions, Source
from erl_core.domain.sources import SOURCE, Between
from erl_core.domain.stages import Rows
from erl_core.engines.lookup.asking import Columns, Reader, as_two_files, nothing_to_compare
from erl_core.engines.lookup.finding import Finder
from erl_core.engines.lookup.indexing import Indexed, Known
from erl_core.workflows.unifying import centred, models_of


@dataclass(frozen=True, eq=False)
class Part:
    """One source, laid out for one of its linkages."""

    source: str
    between: Sequence[str]
    rows: Rows
    """Its rows in the table of all records."""
    indexed: Indexed


@dataclass(frozen=True, eq=False)
class IndexedSources:
    parts: list[Part]
    known: Known

    @classmethod
    def of(cls, stacked: Records, model: Model) -> Self:
        parts, linkages = [], models_of(model)
        for member in model.settings.sources or ():
            rows = np.flatnonzero(stacked.values[SOURCE] == member.name)
            values = stacked.values.iloc[rows].reset_index(drop=True)
            records = replace(stacked, name=member.name, ids=stacked.ids[rows], values=values, original=values)
            own = {
                one: _towards(member.name, one, linkages[one], model.settings) for one in linkages if member.name in one
            }
            for between in _covering(own):
                indexed = Indexed.of(records, own[between], between.one_file, whole=stacked)
                parts.append(Part(member.name, between, rows, indexed))
        return cls(parts, Known.of(stacked, Reader(model.settings).compared))


@dataclass(frozen=True, eq=False)
class SourcesFinder:
    indexed: IndexedSources
    model: Model
    entities: pa.Array
    """For each row of the table of all records."""
    models_dir: Path | None = None

    def find(self, records: Sequence[Cells], n: int, said: Sequence[KnownPartners] | None = None) -> list[Found]:
        check_number(n)
        records, said = [self._shared(record) for record in records], said or [KnownPartners()] * len(records)
        asked, found = defaultdict(list), [list[Candidate]() for _ in records]
        for place, record in enumerate(records):
            for finders in self._finders.values():
                filled = [
                    sum(any(map(record.get, pair.a + pair.b)) for pair in one.model.settings.fields) for one in finders
                ]
                if any(filled):
                    asked[finders[filled.index(max(filled))]].append(place)
        for finder, places in asked.items():
            answers = finder.find([records[place] for place in places], n, [said[place] for place in places])
            for place, answer in zip(places, answers, strict=True):
                found[place] += [self._in_shared_fields(finder, one) for one in answer.candidates]
        columns = {name: [record.get(name, "") for record in records] for name in self.indexed.known.names}
        known = self.indexed.known.among(columns | self._dates(columns), len(records))
        return [
            Found(sorted(some, key=_standing, reverse=True)[:n], ids) for some, ids in zip(found, known, strict=True)
        ]

    def warm_up(self) -> None:
        for finder in (finder for finders in self._finders.values() for finder in finders):
            finder.warm_up()

    @cached_property
    def _finders(self) -> dict[str, list[Finder]]:
        """By source."""
        result, linkages = defaultdict(list), models_of(self.model)
        for part in self.indexed.parts:
            if (between := Between(*part.between)) not in linkages:
                raise InputError(f"The index is not of this model, which has no linkage for “{between.title}”.")
            model, entities = (
                _towards(part.source, between, linkages[between], self.model.settings),
                self.entities.take(part.rows),
            )
            result[part.source].append(
                Finder(part.indexed, model, entities, self.models_dir, centred, turned=part.source != between.b)
            )
        return result

    @cached_property
    def _naming(self) -> dict[str, list[tuple[str, str]]]:
        """By source, its own names for shared columns. Under "" are those that mean the same whatever the source."""
        members = self.model.settings.sources or ()
        naming = {m.name: [(one.of[0], one.name) for one in m.columns if len(one.of) == 1] for m in members}
        shared = {name for member in members for name in member.mapping}
        return naming | {"": [two for own in naming.values() for two in own if two[0] not in shared]}

    @cached_property
    def _wholes(self) -> list[tuple[str, list[str]]]:
        """The shared columns that a source joins from several, each with the shared names of those."""
        return [
            (one.name, [dict(self._naming[member.name]).get(own, own) for own in one.of])
            for member in self.model.settings.sources or ()
            for one in member.columns
            if one.of[1:]
        ]

    @cached_property
    def _preparing(self) -> dict[str, Reader]:
        """For the sources that have preparation steps."""
        readers = {}
        for member in self.model.settings.sources or ():
            if member.prepare:
                own = [FieldPair(a=one.of, b=one.of) for one in member.columns]
                readers[member.name] = Reader(
                    Settings(a=Source(read=member.read, prepare=member.prepare), fields=tuple(own))
                )
        return readers

    def _shared(self, record: Cells) -> Cells:
        """In the shared columns. One that is blank is filled from what a source would fill it from."""
        record = {name: value.strip() for name, value in record.items()}
        if (naming := self._naming.get(source := record.get(SOURCE, ""))) is None:
            choices = ", ".join(filter(None, self._naming))
            raise InputError(f"There is no source “{source[:100]}”. Leave it out, or give one of: {choices}.")
        if (reader := self._preparing.get(source)) and not record.keys().isdisjoint(reader.compared):
            record |= {name: cells[0] for name, cells in reader.columns([record]).items()}
        shared = {name: value for name, value in record.items() if all(name != own for own, _ in naming)}
        for own, name in naming:
            if own in record:
                shared[name] = shared.get(name) or record[own]
        for name, pieces in self._wholes:
            if joined := " ".join(filter(None, map(shared.get, pieces))):
                shared[name] = shared.get(name) or joined
        if shared.keys().isdisjoint(self.indexed.known.names):
            raise nothing_to_compare(self.indexed.known.names)
        return {name: value for name, value in shared.items() if value}

    def _dates(self, columns: Columns) -> dict[str, list[str]]:
        """As the table of all records writes them, whichever way their source does."""
        reader = self._date_reader
        if not (reader.compared and any(map(len, columns.values()))):
            return {}
        standard = zip(reader.compared, reader.fields(columns), strict=True)
        return {name: one.values.take(one.codes).to_pylist() for name, (one,) in standard}

    @cached_property
    def _date_reader(self) -> Reader:
        settings = self.model.settings
        dated = {name: pair.kind for pair in settings.fields if pair.kind.is_dated for name in pair.a}
        fields = tuple(FieldPair(a=(name,), b=(name,), kind=kind) for name, kind in dated.items())
        return Reader(Settings(a=_lone(settings), fields=fields))

    @cached_property
    def _shared_names(self) -> dict[Finder, dict[str, str]]:
        """A linkage calls a field by just those of its columns that its two sources have."""
        return {
            finder: {
                own.name: pair.name
                for own in finder.model.settings.fields
                for pair in self.model.settings.fields
                if {*own.a, *own.b} <= {*pair.a, *pair.b} and own.name != pair.name
            }
            for finders in self._finders.values()
            for finder in finders
        }

    def _in_shared_fields(self, finder: Finder, candidate: Candidate) -> Candidate:
        if not (names := self._shared_names[finder]):
            return candidate
        return replace(
            candidate, reasons=[replace(one, field=names.get(one.field, one.field)) for one in candidate.reasons]
        )


def index_run(a: Records, b: Records, model: Model) -> Indexed | IndexedSources:
    """With one file, or the table of many sources, pass it twice."""
    return IndexedSources.of(b, model) if model.settings.sources else Indexed.of(b, model, a is b, a)


def _towards(source: str, between: Between, linkage: Model, project: Settings) -> Model:
    """A linkage's model with this source as its file B, and with the project's rules, threshold and routing."""
    own = linkage.settings
    if source != between.b:
        same = [one.but(a=one.b, b=one.a) for one in own.blocking.same]
        own = own.but(fields=tuple(map(turned, own.fields)), blocking=own.blocking.but(same=same))
    own = own.but(a=_lone(project), rules=project.rules, threshold=project.threshold, routing=project.routing)
    return Model(as_two_files(own), linkage.state)


def _lone(project: Settings) -> Source:
    """How a record is read: by the sources' date order, if they agree on one."""
    orders = {member.read.date_order for member in project.sources or ()} - {None}
    return Source(read=ReadOptions(date_order=orders.pop() if len(orders) == 1 else None))


def _covering(linkages: dict[Between, Model]) -> list[Between]:
    """Few of a source's linkages, which between them compare all that any does. Those with other sources come first."""
    columns = {one: {name for pair in model.settings.fields for name in pair.a} for one, model in linkages.items()}
    chosen = []
    while left := [one for one in columns if columns[one]]:
        chosen.append(best := max(left, key=lambda one: (not one.one_file, len(columns[one]))))
        columns = {one: names - columns[best] for one, names in columns.items()}
    return chosen


def _standing(candidate: Candidate) -> tuple[bool, bool, float]:
    ruled = candidate.decided_by == DecidedBy.RULE and candidate.verdict == "match"
    return candidate.decided_by == DecidedBy.CLERK, ruled, candidate.probability
