"""The order of the stages, and the rules that join them. Every engine goes through these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.results import DecidedBy, Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import (
    UNSAMPLED,
    Compared,
    Mask,
    Method,
    Pairs,
    Progress,
    Rows,
    Scores,
    State,
    silent,
    within,
)
from erl_core.domain.threads import both
from erl_core.entities.clustering import Members
from erl_core.linkage.blocking.constraints import Constrained
from erl_core.linkage.blocking.placeholders import PLACEHOLDERS, Placeholders, identifying, placeholder_notes
from erl_core.linkage.blocks import back_of, best_first, both_ways, interleave, place_in_group
from erl_core.linkage.deciding import rules
from erl_core.linkage.deciding.distinct import distinct_keys
from erl_core.linkage.deciding.few_links import few_links
from erl_core.linkage.deciding.merge_risk import MergeRisk
from erl_core.linkage.deciding.resolving import Ranked, resolve
from erl_core.linkage.deciding.sampling import Sample
from erl_core.linkage.terms.census import COUNTS, Remembered
from erl_core.linkage.terms.copies import fingerprints

Found = TypeVar("Found")
Measured = TypeVar("Measured")
Scored = TypeVar("Scored")
Result = TypeVar("Result", covariant=True)


class Engine(Protocol[Found, Measured, Scored, Result]):
    """Holds the records, and brings each stage to them. What passes between the stages is in a form of its own."""

    def block(self, progress: Progress) -> Found: ...

    def compare(self, candidates: Found, progress: Progress) -> Measured: ...

    def fit(self, compared: Measured, progress: Progress) -> State:
        """An engine that applies a saved model returns its state."""

    def score(self, state: State, compared: Measured) -> Scored: ...

    def decide(self, state: State, compared: Measured, scores: Scored) -> Result: ...


def run(engine: Engine[Found, Measured, Scored, Result], progress: Progress = silent) -> Result:
    compared = engine.compare(engine.block(within(progress, 0, 0.35)), within(progress, 0.35, 0.7))
    state = engine.fit(compared, within(progress, 0.7, 0.85))
    progress("Scoring", 0.85)
    scores = engine.score(state, compared)
    progress("Deciding", 0.95)
    return engine.decide(state, compared, scores)


def recalling(inputs: Inputs, state: State) -> Inputs:
    """With the counts that a model remembers, so that a few records are scored as they would be among many."""
    return replace(inputs, census=Remembered(state[COUNTS])) if COUNTS in state else inputs


def block_size(settings: Settings, usual: int, one_file: bool) -> int:
    return settings.k or usual * (1 + one_file)  # Within one file, a record's duplicates share its block.


def find_candidates(
    inputs: Inputs, settings: Settings, method: Method, progress: Progress = silent, placeholders: Placeholders = ()
) -> Pairs:
    k = block_size(settings, method.k, inputs.one_file)
    blocker = Constrained(method.blocker, settings.blocking.same) if settings.blocking.same else method.blocker
    pairs = identifying(inputs, placeholders, blocker.block(inputs, k, progress))
    return with_named(pairs, [rules.pairs_named_by(inputs, rule, k) for rule in rules.always(settings.rules)], k)


def with_named(searched: Pairs, named: Sequence[Pairs], k: int) -> Pairs:
    """Each "always" rule adds k places to a block, for the pairs that it names."""
    return interleave([searched, *named], k * (1 + len(named))) if named else searched


def threshold_for(settings: Settings, scorers: float) -> float:
    return scorers if settings.threshold is None else settings.threshold


def decide(
    inputs: Inputs,
    settings: Settings,
    compared: Compared,
    scores: Scores,
    state: State,
    labels: Labels,
    sample: Sample | None = None,
) -> Run:
    """Apply the rules, and resolve. Within one file, a `sample` of further pairs joins the candidates."""
    model = Model(settings.but(fields=tuple(field.pair for field in inputs.fields)), state)
    pairs, scores = sample.after(compared.pairs, scores) if sample else (compared.pairs, scores)
    rule = rules.actions(inputs, settings.rules, pairs)
    sampled = np.repeat([False, True], [len(compared.pairs), len(pairs) - len(compared.pairs)])
    fingerprint = fingerprints(inputs) if inputs.one_file and UNSAMPLED not in state else None
    others: pd.Index | Members = inputs.b.ids
    if inputs.one_file:
        others = Members(len(inputs.a), fingerprint, distinct=distinct_keys(inputs.a, settings.rules))
    run = resolved(inputs.a.ids, others, pairs, scores, rule, model, sampled)
    notes = (
        few_links(int((run.cases["b_id"] != "").sum()), inputs.file_names, (len(inputs.a), len(inputs.b)))
        + scores.notes
    )
    notes += MergeRisk.of(run.cases).notes if inputs.one_file else ()
    notes += placeholder_notes(state.get(PLACEHOLDERS, ()) if settings.blocking.skip_placeholders else ())
    return replace(run, learned_from=labels.a_ids, notes=notes, compared=compared)


def resolved(
    a_ids: pd.Index,
    others: pd.Index | Members,
    pairs: Pairs,
    scores: Scores,
    rule: pd.Categorical,
    model: Model,
    sampled: Mask | None = None,
) -> Run:
    """Rank each case's candidates and decide it, with no need of the records' values.

    The `others` are the ids of B or, for one file, its records as clustering knows them.
    """
    one_file = isinstance(others, Members)
    b_ids, how = (a_ids, others) if isinstance(others, Members) else (others, model.settings.resolve)
    sampled = np.zeros(len(pairs), dtype=bool) if sampled is None else sampled
    probability, order = scores.probability, scores.ranking
    wants_review = np.zeros(len(pairs), dtype=bool) if scores.review is None else scores.review
    if one_file:
        pairs, source = both_ways(pairs)
        # A pair that is a candidate of both its records may be scored differently from each.
        back = back_of(pairs)
        probability, order = ((values[source] + values[source[back]]) / 2 for values in (probability, order))
        wants_review, rule, sampled = wants_review[source], rule[source], sampled[source]
    by_rank = best_first(pairs.a, order)
    block_rank = np.zeros(len(pairs), np.int32)
    block_rank[~sampled] = place_in_group(pairs.a[~sampled]) + 1
    ranked = Ranked(pairs[by_rank], probability[by_rank], rule[by_rank], sampled[by_rank])
    block_rank, wants_review = block_rank[by_rank], wants_review[by_rank] & (place_in_group(ranked.pairs.a) == 0)
    del by_rank

    threshold = threshold_for(model.settings, scores.threshold)
    cases = resolve(a_ids, b_ids, ranked, scores.any_partner, threshold, how)
    cases.loc[ranked.pairs.a[wants_review], "review"] = True
    if scores.cross_encoded is not None:
        encoded = scores.cross_encoded & (cases["decided_by"] == DecidedBy.SCORER)
        cases.loc[encoded, "decided_by"] = DecidedBy.CROSS_ENCODER.value
    listing = _Listing(a_ids, b_ids, ranked, block_rank)
    return Run(model, cases, listing, threshold, one_file, a_ids[:0], scores.figures)


@dataclass(frozen=True, eq=False)
class _Listing:
    a_ids: pd.Index
    b_ids: pd.Index
    ranked: Ranked
    block_rank: Rows

    def __call__(self) -> pd.DataFrame:
        return self._table

    @cached_property
    def _table(self) -> pd.DataFrame:
        a, b = self.ranked.pairs.a, self.ranked.pairs.b
        a_id, b_id = both(lambda: self.a_ids.take(a), lambda: self.b_ids.take(b))
        table = {"a_id": a_id, "b_id": b_id, "rank": place_in_group(a) + 1}
        table |= {"block_rank": self.block_rank, "probability": self.ranked.probability, "rule": self.ranked.rule}
        return pd.DataFrame(table, copy=False)
