"""The stages in order: block, compare, fit, score, decide."""

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.results import DecidedBy, Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Method, Pairs, Progress, Scores, State, silent, within
from erl_core.linkage import rules
from erl_core.linkage.blocking.constraints import Constrained
from erl_core.linkage.blocks import best_first, both_ways, interleave, place_in_group
from erl_core.linkage.resolving import Ranked, resolve


def link(
    inputs: Inputs,
    settings: Settings,
    method: Method,
    labels: Labels,
    *,
    state: State | None = None,
    compared: Compared | None = None,
    progress: Progress = silent,
) -> Run:
    """Link with a method. A given `state` is applied without fitting, and given `compared` pairs are reused."""
    if compared is None:
        compared = compare_candidates(inputs, settings, method, within(progress, 0, 0.7))
    if state is None:
        state = method.scorer.fit(inputs, compared, labels, within(progress, 0.7, 0.85))
    else:
        labels = Labels.of()
    progress("Scoring", 0.85)
    scores = method.scorer.score(state, inputs, compared)
    progress("Deciding", 0.95)
    return decide(inputs, settings, compared, scores, state, labels)


def compare_candidates(inputs: Inputs, settings: Settings, method: Method, progress: Progress = silent) -> Compared:
    pairs = find_candidates(inputs, settings, method, within(progress, 0, 0.5))
    return Compared(pairs, method.comparer.compare(inputs, pairs, within(progress, 0.5, 1)))


def find_candidates(inputs: Inputs, settings: Settings, method: Method, progress: Progress = silent) -> Pairs:
    k = settings.k or method.k * (1 + inputs.one_file)  # Within one file, a record's duplicates share its block.
    blocker = Constrained(method.blocker, settings.blocking.same) if settings.blocking.same else method.blocker
    pairs = blocker.block(inputs, k, progress)
    if named := [rules.pairs_named_by(inputs, rule, k) for rule in settings.rules if rule.action == "always"]:
        pairs = interleave([pairs, *named], k * (1 + len(named)))
    return pairs


def decide(inputs: Inputs, settings: Settings, compared: Compared, scores: Scores, state: State, labels: Labels) -> Run:
    """Rank each case's candidates, apply the rules, and resolve."""
    pairs, probability = compared.pairs, scores.probability
    order = probability if scores.order is None else scores.order
    wants_review = np.zeros(len(pairs), dtype=bool) if scores.review is None else scores.review
    if inputs.one_file:
        pairs, source = both_ways(pairs)
        probability, order, wants_review = probability[source], order[source], wants_review[source]
    by_rank = best_first(pairs.a, order)
    block_rank = place_in_group(pairs.a)[by_rank] + 1
    pairs = pairs[by_rank]
    ranked = Ranked(pairs, probability[by_rank], rules.actions(inputs, settings.rules, pairs))
    rank = place_in_group(pairs.a) + 1

    threshold = scores.threshold if settings.threshold is None else settings.threshold
    how = "clusters" if inputs.one_file else settings.resolve
    cases = resolve(inputs.a.ids, inputs.b.ids, ranked, scores.any_partner, threshold, how)
    cases.loc[pairs.a[wants_review[by_rank] & (rank == 1)], "review"] = True
    if scores.cross_encoded is not None:
        encoded = scores.cross_encoded & (cases["decided_by"] == DecidedBy.SCORER)
        cases.loc[encoded, "decided_by"] = DecidedBy.CROSS_ENCODER.value
    candidates = pd.DataFrame(
        {
            "a_id": inputs.a.ids.take(pairs.a),
            "b_id": inputs.b.ids.take(pairs.b),
            "rank": rank,
            "block_rank": block_rank,
            "probability": ranked.probability,
            "rule": ranked.rule,
        },
        copy=False,
    )
    model = Model(settings.but(fields=tuple(field.pair for field in inputs.fields)), state)
    notes = scores.notes + _few_links(cases, inputs)
    return Run(model, cases, candidates, threshold, inputs.one_file, labels.a_ids, scores.figures, notes, compared)


def _few_links(cases: pd.DataFrame, inputs: Inputs) -> tuple[str, ...]:
    linked = int((cases["b_id"] != "").sum())
    if inputs.one_file:
        return () if linked else (f"No duplicates were found in {inputs.a.name}.",)
    if linked > 0.01 * min(len(inputs.a), len(inputs.b)):
        return ()
    return (
        f"{inputs.a.name} and {inputs.b.name} seem to have next to no records in common: {linked:,} of "
        f"{len(cases):,} were linked. If you expected more, check which fields are paired.",
    )
