"""The stages of a run, on a few records and just their candidates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import Cells, Found, Said, check_number
from erl_core.domain.records import Field, Inputs, Standard
from erl_core.domain.results import Model
from erl_core.domain.settings.fields import turned
from erl_core.domain.stages import Compared, Encoders, Mask, Method, Pairs, Rows, Scores, State
from erl_core.linkage.blocking.constraints import satisfying
from erl_core.linkage.blocking.default import query
from erl_core.linkage.blocking.keys import KeyIndex
from erl_core.linkage.blocks import concatenate, interleave
from erl_core.linkage.comparison.outcomes import Outcomes
from erl_core.linkage.deciding import rules
from erl_core.linkage.methods import method_for
from erl_core.linkage.pipeline import block_size
from erl_core.linkage.scoring.auto.competition import LEAST_FREE
from erl_core.linkage.scoring.auto.method import WithCosines
from erl_core.linkage.scoring.auto.model import LOOK, Fit
from erl_core.linkage.scoring.auto.released import is_released
from erl_core.linkage.scoring.auto.scorer import DefaultScorer, fit_of, judge, scores_of
from erl_core.linkage.terms.copies import Copies, Side
from erl_core.linkage.threads import one_thread
from erl_core.linkage.tuning.blend import BLEND, WithTransformers
from erl_core.neural.encoders import load_encoders
from erl_core.workflows.linker import transformers
from erl_core.workflows.lookup import indexing
from erl_core.workflows.lookup.asking import Reader, as_records, as_two_files
from erl_core.workflows.lookup.indexing import ID, Indexed
from erl_core.workflows.lookup.ranking import Scored, best_candidates
from erl_core.workflows.unifying import centred

WIDER = 10
"""Where columns must be equal, most of the nearest records are ruled out."""
AT_ONCE = 2_000


@dataclass(frozen=True, eq=False)
class Alone:
    """The default scorer for records that are no rivals of each other, with what the index knows of copies."""

    fit: Fit
    indexed: Indexed
    rows: Rows
    """The indexed row of each B record at hand."""
    turned: bool
    outcomes: Outcomes
    """Those of the pairs that are scored."""

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        pairs, record = compared.pairs, self.indexed.copies.record[self.rows[compared.pairs.b]]
        _, first, back = np.unique(Pairs(pairs.a, record).keys, return_index=True, return_inverse=True)
        distinct = Pairs(pairs.a[first], np.arange(len(pairs.a[first]), dtype=np.int32))
        distinct = Pairs(distinct.b, distinct.a) if self.turned else distinct
        copy = _identical(inputs, pairs[first]) if self.indexed.one_file else np.zeros(len(distinct), bool)
        judged = judge(self.fit, distinct, Outcomes(self.outcomes, first), copy)
        judged = replace(judged, **{name: values[..., back] for name, values in vars(judged).items()})
        namesakes = np.ones(len(pairs), np.int32) if self.indexed.one_file else self.indexed.namesakes[record]
        alike = self.indexed.copies.sizes[record]
        return scores_of(state, compared, judged, namesakes, alike, len(inputs.a), self.indexed.one_file)

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        return self.fit.by_field(self.outcomes)


@dataclass(frozen=True, eq=False)
class Finder:
    """Safe to share between threads. Each record gets the answer that it would get alone."""

    indexed: Indexed
    model: Model
    entities: pa.Array | None = None
    """For each row, its entity's id, where that is not its own."""
    models_dir: Path | None = None
    of_many: bool = False
    """The model is that of one linkage among many sources, whose probabilities are put on one scale."""
    turned: bool = False
    """The indexed records were the model's file A. Its settings have been turned already."""

    def find(self, records: Sequence[Cells], n: int, said: Sequence[Said] | None = None) -> list[Found]:
        check_number(n)
        said = said or [Said()] * len(records)
        # Other scorers, and a cross-encoder's budget, take all that is at hand for one file.
        step = AT_ONCE if self._fit and BLEND not in self.model.state else 1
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
    def _encoders(self) -> Encoders:
        return load_encoders(self.model.settings.neural, self.models_dir).tuned(transformers(self.model))

    @cached_property
    def _method(self) -> Method:
        method = method_for(self.model.settings, self._encoders, self.model.state)
        if isinstance(method.scorer, DefaultScorer):  # The index has found the copies already.
            return replace(method, comparer=WithCosines(method.scorer.comparer, self._encoders.bi))
        return method

    @cached_property
    def _fit(self) -> Fit | None:
        return fit_of(self.model.state) if isinstance(self._method.scorer, DefaultScorer) else None

    @cached_property
    def _unclaimed(self) -> float:
        """The mean factor by which a run's other records lower a pair's odds. A lone record meets none of them."""
        if not self._fit or self.indexed.one_file:
            return 1.0
        contest, side = self._fit.contests[LOOK], 0 if self.turned else 1
        share = min(contest.shares[side], 1 - LEAST_FREE)
        return min(1 - share + share * contest.repeats[side], 1.0)

    @cached_property
    def _with_cells(self) -> bool:
        settings = self.model.settings
        embeds = BLEND in self.model.state or any(pair.embed for pair in settings.fields)
        return bool(embeds or settings.rules or settings.blocking.same or not self._fit)

    @cached_property
    def _nobody(self) -> tuple:
        return self.indexed.some(self.indexed.table[:1], self.model.settings, self._with_cells)

    def _find(self, records: Sequence[Cells], n: int, said: Sequence[Said]) -> list[Found]:
        indexed, settings, state = self.indexed, self.reader.settings, self.model.state
        columns = self.reader.columns(records)
        a = as_records(len(records), columns if self._with_cells else None, self.reader.read)
        if self._with_cells:
            indexing.tell_kinds(a, indexed.kinds["a"])
        a_side = self.reader.fields(columns)

        def beside(b_records: object, b_side: object) -> Inputs:
            return indexing.joined(a, b_records, settings, (a_side, b_side), indexed.census)  # type: ignore[arg-type]

        k = max(block_size(settings, self._method.k, indexed.one_file), n)
        searched, named = self._candidates(beside(*self._nobody), k, said)
        rows = np.unique(np.concatenate([searched.b, named.b]))
        known = indexed.known.among(columns, len(records))
        if not len(rows):
            return [Found([], ids) for ids in known]
        inputs = beside(*indexed.some(table := indexed.table.take(rows), settings, self._with_cells))
        searched, named = (Pairs(one.a, np.searchsorted(rows, one.b).astype(np.int32)) for one in (searched, named))
        pairs = interleave([satisfying(inputs, settings.blocking.same, searched)], k)
        if len(named):
            pairs = interleave([pairs, named], len(pairs) + len(named))
        if not len(pairs):
            return [Found([], ids) for ids in known]

        as_fitted = (_turned(inputs), Pairs(pairs.b, pairs.a)) if self.turned else (inputs, pairs)
        compared = Compared(pairs, self._method.comparer.compare(*as_fitted))
        outcomes = Outcomes(compared.outcomes)
        own = Alone(self._fit, indexed, rows, self.turned, outcomes) if self._fit else self._method.scorer
        scorer = WithTransformers(own, settings, self._encoders.cross, {})  # type: ignore[arg-type]
        # A model of 0.1.0 takes its starting odds from the number of B records, and reads nothing else of them.
        sized = is_released(state) and BLEND not in state
        scored = replace(inputs, b=as_records(len(indexed.table), None, a.read)) if sized else inputs
        scores = scorer.score(state, scored, compared)
        if self.of_many:
            scores = replace(scores, probability=centred(scores.probability, scores.threshold), threshold=0.5)
        weights = scorer.weights(state, compared.outcomes)
        rule = list(rules.actions(inputs, settings.rules, pairs)) if settings.rules else [""] * len(pairs)
        scored_pairs = Scored(pairs, scores, rule, weights, outcomes)
        entities = None if self.entities is None else self.entities.take(rows)
        best = best_candidates(scored_pairs, table, entities, settings, self._unclaimed, said, n)
        return [Found(*both) for both in zip(best, known, strict=True)]

    def _candidates(self, inputs: Inputs, k: int, said: Sequence[Said]) -> tuple[Pairs, Pairs]:
        """The pairs that are searched for, and those that a rule or a label names."""
        indexed, settings, each = self.indexed, self.reader.settings, np.arange(len(inputs.a), dtype=np.int32)
        most = k * WIDER if settings.blocking.same else k
        copies = Copies(inputs, Side(each.astype(np.uint64), each, each, each), indexed.copies, indexed.namesakes)
        near = query(indexed.searches, inputs, most)
        if isinstance(indexed.searches[-1], KeyIndex) and len(
            unmet := each[np.bincount(near.a, minlength=len(each)) == 0]
        ):
            # A common name alone makes no usable key. A few of its bearers tell the caller more than none would.
            common = query(indexed.searches, inputs, most, far=True)
            near = interleave([near, common[np.isin(common.a, unmet)]], most)
        searched = copies.of_rows(near, most)
        equal = [
            keyed.meeting(indexing.equality_hashes(inputs, conditions, 0), k)
            for keyed, conditions in zip(indexed.equal, indexing.equalities(settings), strict=True)
        ]
        if settings.blocking.same:
            searched = concatenate([searched, equal.pop()])
            searched = searched[np.sort(np.unique(searched.keys, return_index=True)[1])]
            searched = searched[np.argsort(searched.a, kind="stable")]
        if labelled := [(row, b_id) for row, one in enumerate(said) for b_id in one.matches]:
            ids = indexed.table.column(ID)
            held = np.array([(row, pc.index(ids, b_id).as_py()) for row, b_id in labelled], np.int32)
            equal.append(Pairs(*held[held[:, 1] >= 0].T))
        named = concatenate(equal)
        return searched, named[np.argsort(named.a, kind="stable")]


def _turned(inputs: Inputs) -> Inputs:
    return replace(inputs, a=inputs.b, b=inputs.a, fields=tuple(Field(turned(f.pair), f.b, f.a) for f in inputs.fields))


def _identical(inputs: Inputs, pairs: Pairs) -> Mask:
    columns = [both for f in inputs.fields for both in zip(f.a, f.b, strict=False)]

    def texts(column: Standard, rows: Rows) -> np.ndarray:
        return column.categories.to_numpy(object)[column.codes[rows]]

    return np.all([texts(a, pairs.a) == texts(b, pairs.b) for a, b in columns], axis=0)
