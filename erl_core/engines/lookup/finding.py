"""The engine for a few records, which brings the stages to just their candidates in an index."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import Candidate, Cells, Found, KnownPartners, check_number
from erl_core.domain.records import Field, Inputs, Records
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import turned
from erl_core.domain.stages import (
    Arrays,
    Compared,
    Encoders,
    Excerpt,
    Floats,
    LoneScorer,
    Method,
    Pairs,
    Progress,
    Scores,
    State,
)
from erl_core.domain.threads import one_thread
from erl_core.engines.lookup import indexing
from erl_core.engines.lookup.asking import Columns, Reader, as_records, as_two_files
from erl_core.engines.lookup.indexing import ID, Indexed
from erl_core.engines.lookup.ranking import Scored, best_candidates
from erl_core.intake.values.standard import Coded
from erl_core.linkage import pipeline
from erl_core.linkage.blocking.constraints import constrained
from erl_core.linkage.blocking.default import query
from erl_core.linkage.blocking.keys import KeyIndex
from erl_core.linkage.blocking.placeholders import identifying, placeholders_for
from erl_core.linkage.blocks import concatenate, interleave
from erl_core.linkage.comparison.outcomes import as_arrays
from erl_core.linkage.deciding import rules
from erl_core.linkage.terms.copies import Copies, Side
from erl_core.linkage.tuning.reading import READING
from erl_core.model.readers import method_for, reader_for
from erl_core.neural.encoders import load_encoders

WIDER = 10
"""Where columns must be equal, most of the nearest records are ruled out."""
AT_ONCE = 2_000

Measured = tuple[Pairs, Arrays]
"""The candidates, and their outcomes."""


@dataclass(frozen=True, eq=False)
class Finder:
    """Safe to share between threads. Each record gets the answer that it would get alone."""

    indexed: Indexed
    model: Model
    entities: pa.Array | None = None
    """For each row, its entity's id, where that is not its own."""
    models_dir: Path | None = None
    rescale: Callable[[Floats, float], Floats] | None = None
    """Among many sources, puts the probabilities of one linkage on the scale of all, whose threshold is a half."""
    turned: bool = False
    """The indexed records were the model's file A. Its settings have been turned already."""

    def find(self, records: Sequence[Cells], n: int, said: Sequence[KnownPartners] | None = None) -> list[Found]:
        check_number(n)
        said = said or [KnownPartners()] * len(records)
        # Other scorers, and a cross-encoder's budget, take all that is at hand for one file.
        step = AT_ONCE if self.method.alone and READING not in self.model.state else 1
        with one_thread():
            parts = (slice(start, start + step) for start in range(0, len(records), step))
            return [found for part in parts for found in self._find(records[part], n, said[part])]

    def warm_up(self) -> None:
        """Load now what would otherwise slow the first lookup, by looking up one of the indexed records."""
        cells = indexing.cells_of(self.indexed.table[:1])
        with suppress(InputError):
            self.find([{name: cells[name][0] for pair in self.model.settings.fields for name in pair.b}], 1)

    @cached_property
    def reader(self) -> Reader:
        return Reader(as_two_files(self.model.settings) if self.indexed.one_file else self.model.settings)

    @cached_property
    def encoders(self) -> Encoders:
        return load_encoders(self.model.settings.neural, self.models_dir).tuned(self.model.state)

    @cached_property
    def method(self) -> Method:
        return method_for(self.model.settings, self.encoders, self.model.state)

    @cached_property
    def scorer(self) -> LoneScorer:
        return self.scorer_of(self.model.state)

    def scorer_of(self, state: State) -> LoneScorer:
        return self.method.alone(state) if self.method.alone else AsAFile(self.method, state)

    @cached_property
    def with_cells(self) -> bool:
        settings = self.model.settings
        embeds = READING in self.model.state or any(pair.embed for pair in settings.fields)
        return bool(embeds or settings.rules or settings.blocking.same or self.scorer.reads_cells)

    @cached_property
    def nobody(self) -> tuple:
        """File B for a search, which reads none of its records."""
        records, fields = self.indexed.some(self.indexed.table[:1], self.model.settings, self.with_cells)
        return records, [tuple(Coded.of_few([""]) for _ in columns) for columns in fields]

    def _find(self, records: Sequence[Cells], n: int, said: Sequence[KnownPartners]) -> list[Found]:
        best = pipeline.run(Lookup(self, columns := self.reader.columns(records), n, said))
        return [Found(*both) for both in zip(best, self.indexed.known.among(columns, len(records)), strict=True)]


@dataclass(frozen=True, eq=False)
class AsAFile:
    """Any method as a LoneScorer, if it is given one record at a time."""

    method: Method
    state: State
    reads_cells = True

    def compare(self, inputs: Inputs, pairs: Pairs) -> Arrays:
        return as_arrays(self.method.comparer.compare(inputs, pairs))

    def score(self, inputs: Inputs, pairs: Pairs, outcomes: Arrays, excerpt: Excerpt) -> tuple[Scores, Arrays]:
        scorer, table = self.method.scorer, pd.DataFrame(outcomes)
        return scorer.score(self.state, inputs, Compared(pairs, table)), as_arrays(scorer.weights(self.state, table))


@dataclass(eq=False)
class Lookup:
    """The records are its file A. The few rows of the index that `block` finds for them become its file B."""

    finder: Finder
    columns: Columns
    n: int
    said: Sequence[KnownPartners]

    def block(self, progress: Progress) -> Pairs:
        finder, indexed, settings = self.finder, self.finder.indexed, self.finder.reader.settings
        a = as_records(len(self.said), self.columns if finder.with_cells else None, finder.reader.read)
        if finder.with_cells:
            indexing.tell_kinds(a, indexed.kinds["a"])
        a_side = finder.reader.fields(self.columns)

        def beside(b: Records, b_side: object) -> Inputs:
            return indexing.joined(a, b, settings, (a_side, b_side), indexed.census)

        k = max(pipeline.block_size(settings, finder.method.k, indexed.one_file), self.n)
        found = [*_searched(indexed, beside(*finder.nobody), settings, k), _labelled(indexed, self.said)]
        self._rows = np.unique(concatenate(found).b)
        self._table = indexed.table.take(self._rows)
        self._inputs = beside(*indexed.some(self._table, settings, finder.with_cells))
        pairs, *named, labelled = (Pairs(one.a, np.searchsorted(self._rows, one.b).astype(np.int32)) for one in found)
        if same := settings.blocking.same:
            # The index lists a group's first rows, not its nearest, so they only fill the places that are left.
            pairs = concatenate([pairs, named.pop()])
            pairs = constrained(self._inputs, same, pairs[np.argsort(pairs.a, kind="stable")], pairs[:0], k)
        pairs = identifying(self._inputs, placeholders_for(self._inputs, settings, finder.model.state), pairs)
        pairs = pipeline.with_named(pairs, named, k)
        return interleave([pairs, labelled], len(pairs) + len(labelled)) if len(labelled) else pairs

    def compare(self, candidates: Pairs, progress: Progress) -> Measured:
        inputs, pairs = self._inputs, candidates
        if self.finder.turned:
            inputs, pairs = _turned(inputs), Pairs(pairs.b, pairs.a)
        return candidates, self.finder.scorer.compare(inputs, pairs)

    def fit(self, compared: Measured, progress: Progress) -> State:
        return self.finder.model.state

    def score(self, state: State, compared: Measured) -> Scores:
        finder, (pairs, outcomes) = self.finder, compared
        excerpt = finder.indexed.excerpt(self._rows, finder.turned)
        scores, self._weights = finder.scorer.score(self._inputs, pairs, outcomes, excerpt)

        def again(state: State, measured: Compared) -> Scores:
            return finder.scorer_of(state).score(self._inputs, pairs, as_arrays(measured.outcomes), excerpt)[0]

        if READING in state:
            table = Compared(pairs, pd.DataFrame(outcomes))
            reader = reader_for(state)(self._inputs, finder.reader.settings, table, scores, finder.encoders.cross)
            scores = reader.rescored(state, again)
        if finder.rescale:
            return replace(scores, probability=finder.rescale(scores.probability, scores.threshold), threshold=0.5)
        return scores

    def decide(self, state: State, compared: Measured, scores: Scores) -> list[list[Candidate]]:
        finder, settings, (pairs, outcomes) = self.finder, self.finder.reader.settings, compared
        rule = list(rules.actions(self._inputs, settings.rules, pairs)) if settings.rules else [""] * len(pairs)
        scored = Scored(pairs, scores, rule, self._weights, outcomes)
        entities = None if finder.entities is None else finder.entities.take(self._rows)
        return best_candidates(scored, self._table, entities, settings, self.said, self.n)


def _searched(indexed: Indexed, inputs: Inputs, settings: Settings, k: int) -> list[Pairs]:
    """The nearest rows, and then those that meet each of the `equalities`."""
    each, most = np.arange(len(inputs.a), dtype=np.int32), k * WIDER if settings.blocking.same else k
    copies = Copies(inputs, Side(each.astype(np.uint64), each, each, each), indexed.copies, indexed.namesakes)
    near = query(indexed.searches, inputs, most)
    unmet = each[np.bincount(near.a, minlength=len(each)) == 0]
    if len(unmet) and isinstance(indexed.searches[-1], KeyIndex):
        # A common name alone makes no usable key. A few of its bearers tell the caller more than none would.
        common = query(indexed.searches, inputs, most, far=True)
        near = interleave([near, common[np.isin(common.a, unmet)]], most)
    equal = (
        keyed.meeting(indexing.equality_hashes(inputs, conditions, 0), k)
        for keyed, conditions in zip(indexed.equal, indexing.equalities(settings), strict=True)
    )
    return [copies.of_rows(near, most), *equal]


def _labelled(indexed: Indexed, said: Sequence[KnownPartners]) -> Pairs:
    ids = indexed.table.column(ID)
    held = [(row, pc.index(ids, b_id).as_py()) for row, one in enumerate(said) for b_id in one.matches]
    pairs = Pairs(*np.array(held, np.int32).reshape(-1, 2).T)
    return pairs[pairs.b >= 0]


def _turned(inputs: Inputs) -> Inputs:
    return replace(inputs, a=inputs.b, b=inputs.a, fields=tuple(Field(turned(f.pair), f.b, f.a) for f in inputs.fields))
